#include "config/settings.h"

#include <numeric>

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/config_file.h"
#include "config/effect.h"
#include "config/presets.h"
#include "config/setting_types.h"

namespace splat {
namespace {

using Layer = std::vector<Assignment>;

const Setting& setting_of(const Assignment& assignment) {
  if (const Setting* setting = find_setting(assignment.key)) return *setting;
  const auto keys = mapped(setting_table(), [](const Setting& each) { return each.field.key; });
  throw usage_error("{}: there is no setting '{}'; the nearest is '{}'", assignment.origin,
                    assignment.key, setting_types::nearest(assignment.key, keys));
}

void assign(Settings& settings, const Assignment& assignment) {
  const Setting& setting = setting_of(assignment);
  try {
    setting.field.set(settings, assignment.value);
  } catch (const UsageError& cause) {
    throw usage_error("{}: {} {}", assignment.origin, assignment.key, cause.what());
  }
}

// Letter case matters only in a path.
Layer in_lower_case(Layer layer) {
  for (Assignment& assignment : layer) {
    if (assignment.key != "seeding.model") assignment.value = lower_case(assignment.value);
  }
  return layer;
}

const Assignment* last_of(const Layer& layer, std::string_view key) {
  const auto found = std::ranges::find(layer.rbegin(), layer.rend(), key, &Assignment::key);
  return found == layer.rend() ? nullptr : &*found;
}

// `steps`, `seconds` and `pace` each give the run's length, so one replaces an earlier layer's.
void overlay(Settings& settings, const Layer& layer) {
  for (const Assignment& assignment : layer) assign(settings, assignment);
  const Assignment* steps = last_of(layer, "steps");
  const Assignment* seconds = settings.seconds > 0 ? last_of(layer, "seconds") : nullptr;
  const Assignment* pace = settings.pace.empty() ? nullptr : last_of(layer, "pace");
  const bool counted = steps != nullptr && settings.steps > 0;
  const int64_t paced = std::accumulate(settings.pace.begin(), settings.pace.end(), int64_t{0});
  if (seconds != nullptr) {
    if (counted || pace != nullptr) {
      throw usage_error(
          "{}: seconds cannot be combined with {}: each sets the length "
          "of the run",
          seconds->origin, counted ? "steps" : "pace");
    }
    settings.steps = 0;
    settings.pace.clear();
  } else if (pace != nullptr) {
    if (counted && paced != settings.steps) {
      throw usage_error("{}: pace adds up to {} steps, but steps is {}; remove one", pace->origin,
                        paced, settings.steps);
    }
    assign(settings, {"steps", std::to_string(paced), pace->origin});
    settings.seconds = 0;
  } else {
    if (counted) settings.seconds = 0;
    if (paced != settings.steps) settings.pace.clear();
  }
}

// The preset, with another policy's defaults if `policy` replaces its own.
Settings recipe(const Assignment* preset, const Assignment* policy) {
  Settings settings = default_settings();
  if (preset != nullptr) assign(settings, *preset);
  const Layer own = parse_config(preset_toml(settings.preset), "preset " + settings.preset);
  const auto adopt = [&settings](const Assignment& choice) {
    assign(settings, choice);
    overlay(settings, parse_config(policy_toml(choice.value), "policy " + choice.value));
  };
  const Assignment* own_policy = last_of(own, "density.policy");
  const bool replaced =
      policy != nullptr && (own_policy == nullptr || own_policy->value != policy->value);
  if (own_policy != nullptr && !replaced) adopt(*own_policy);
  overlay(settings, own);
  if (replaced) adopt(*policy);
  return settings;
}

Settings starting_point(const SettingSources& sources, const Layer& file, const Layer& typed) {
  const auto chosen = [&](std::string_view key) {
    const Assignment* found = last_of(typed, key);
    return found != nullptr ? found : last_of(file, key);
  };
  const Assignment* preset = chosen("preset");
  if (sources.base && (preset == nullptr || preset->value == sources.base->preset)) {
    return *sources.base;
  }
  Settings settings = recipe(preset, chosen("density.policy"));
  if (sources.base) {
    settings.background = sources.base->background;
    settings.data = sources.base->data;
  }
  const bool complete = std::ranges::all_of(setting_table(), [&](const Setting& setting) {
    return !setting.shapes_model || last_of(file, setting.field.key) != nullptr;
  });
  if (!complete) return settings;
  require_effect(last_of(file, "preset")->value == settings.preset, "preset " + settings.preset,
                 fmt::format(": {} gives every setting", sources.config.string()));
  if (const std::string& policy = chosen("density.policy")->value;
      policy != last_of(file, "density.policy")->value) {
    throw usage_error(
        "density.policy {} would come without its defaults: {} gives every setting; leave out "
        "--config, or edit the file",
        policy, sources.config.string());
  }
  return settings;
}

void check_effect(const Settings& settings, const Assignment& assignment, Purpose purpose) {
  const Setting& setting = setting_of(assignment);
  std::string_view reason = setting.idle != nullptr ? setting.idle(settings) : "";
  if (purpose > setting.reach) reason = "this command does not use it";
  require_effect(reason.empty(), assignment.origin + ": " + assignment.key,
                 fmt::format(": {}", reason));
}

void require(bool condition, const std::string& message) {
  if (!condition) throw UsageError(message);
}

void check_training(const Settings& s) {
  const Settings::Density& density = s.density;
  const bool is_guided = density.policy == Policy::guided;
  const bool grows = density.policy != Policy::none;
  const bool prunes = is_guided && density.prune_at > 0;
  require(!grows || density.from < density.until, "density.from must be less than density.until");
  require(!prunes || (density.prune_at >= density.until && density.prune_at < 1),
          "density.prune_at must be at least density.until, and less than 1");
  require(s.schedule.average_snapshots == 1 ||
              (s.schedule.average_from >= (grows ? density.until : 0) &&
               s.schedule.average_from > (prunes ? density.prune_at : -1)),
          "schedule.average_from must come after density.until and density.prune_at: only "
          "snapshots of the same splats can be averaged");
  require(!(is_guided || density.policy == Policy::mcmc) || s.max_splats > 0 || s.scale.splats > 0,
          "this density.policy grows towards a budget; give --max-splats");
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string config_text(const SettingSources& sources) {
  constexpr size_t kMaxConfigBytes = 1 << 20;
  try {
    return sources.config_text ? *sources.config_text : read_text(sources.config, kMaxConfigBytes);
  } catch (const FileError& error) {
    throw UsageError(error.what());
  }
}

Layer config_layer(const SettingSources& sources) {
  if (sources.config.empty()) return {};
  return parse_config(config_text(sources), sources.config.string());
}

}  // namespace

Assignment parse_set(std::string_view text) {
  const size_t equals = text.find('=');
  require(equals != std::string_view::npos, fmt::format("--set takes KEY=VALUE, not '{}'", text));
  std::string_view value = trimmed(text.substr(equals + 1));
  if (value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'')) {
    value = value.substr(1, value.size() - 2);
  }
  return {std::string(trimmed(text.substr(0, equals))), std::string(value), "--set"};
}

Settings default_settings() {
  Settings settings;
  for (const Setting& setting : setting_table()) setting.field.set(settings, setting.initial);
  return settings;
}

std::vector<Assignment> SettingSources::typed() const {
  Layer all = sets;
  all.insert(all.end(), flags.begin(), flags.end());
  return all;
}

Settings load_settings(const SettingSources& sources, Purpose purpose) {
  const Layer file = in_lower_case(config_layer(sources));
  const Layer typed = in_lower_case(sources.typed());

  Settings settings = starting_point(sources, file, typed);
  overlay(settings, file);
  overlay(settings, typed);

  for (const Assignment& assignment : typed) {
    // A run is resumed with the command that started it, although its counts are now resolved.
    const auto& get = setting_of(assignment).field.get;
    if (purpose == Purpose::train && sources.base && get(*sources.base) == get(settings)) continue;
    check_effect(settings, assignment, purpose);
  }
  validate(settings.backend);
  for (const Setting& setting : setting_table()) {
    if (setting.field.key.starts_with("backend.") && purpose > setting.reach) {
      setting.field.set(settings, "auto");
    }
  }
  if (const auto kind = kind_of(settings.device)) resolve(settings.backend, *kind);
  if (purpose <= Purpose::replay) {
    require(settings.loss.l1 + settings.loss.l2 + settings.loss.ssim > 0,
            "one of loss.l1, loss.l2 and loss.ssim must be above 0");
  }
  if (purpose == Purpose::train) check_training(settings);
  return settings;
}

void read_config(SettingSources& sources) {
  if (!sources.config.empty()) sources.config_text = config_text(sources);
}

int threads_of(const SettingSources& sources) {
  Settings settings;
  for (const Layer& layer : {config_layer(sources), sources.typed()}) {
    for (const Assignment& assignment : in_lower_case(layer)) {
      if (assignment.key == "threads") assign(settings, assignment);
    }
  }
  return settings.threads;
}

Settings from_toml(const std::string& text, const std::string& origin) {
  const Layer file = in_lower_case(parse_config(text, origin));
  Settings settings = starting_point({}, file, {});
  overlay(settings, file);
  return settings;
}

Vec3f background_of(const Settings& settings) {
  return settings.background == Background::white ? Vec3f{1, 1, 1} : Vec3f{0, 0, 0};
}

std::optional<EngineKind> kind_of(DeviceChoice device) {
  if (device == DeviceChoice::automatic) return std::nullopt;
  if (device == DeviceChoice::cuda) return EngineKind::cuda;
  if (device == DeviceChoice::vulkan) return EngineKind::vulkan;
  return device == DeviceChoice::cpu ? EngineKind::cpu : EngineKind::reference;
}

}  // namespace splat
