#include "bench/arms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/setting_table.h"
#include "train/engines.h"

namespace splat::bench {
namespace {

FlatSettings flatten(const Settings& settings) {
  FlatSettings flat;
  for (const Setting& setting : setting_table()) {
    std::string& value = flat[std::string(setting.field.key)] = setting.field.get(settings);
    std::erase(value, '"');
  }
  return flat;
}

// Splits at the commas that are not inside a list.
std::vector<Assignment> parse_overlay(std::string_view text) {
  std::vector<Assignment> assignments;
  int depth = 0;
  for (size_t start = 0, end = 0; end <= text.size(); ++end) {
    if (end == text.size() || (text[end] == ',' && depth == 0)) {
      assignments.push_back(parse_set(text.substr(start, end - start)));
      assignments.back().origin = "arm B";
      start = end + 1;
    } else if (text[end] == '[' || text[end] == ']') {
      depth += text[end] == '[' ? 1 : -1;
    }
  }
  return assignments;
}

// Appends the overlay. If it names an engine, those of A's options that the engine lacks go back on
// `auto` first.
void lay_over(std::vector<Assignment>& assignments, const std::vector<Assignment>& overlay,
              const Backend& chosen) {
  const auto device = std::ranges::find(overlay, "device", &Assignment::key);
  for (const EngineKind engine : kEngineKinds) {
    if (device == overlay.end() || !lower_case(device->value).starts_with(name_of(engine)))
      continue;
    for (const auto& [option, variant] : chosen) {
      if (offers(engine, *find_variant(*find_option(option), variant))) continue;
      assignments.push_back({std::string(kBackendPrefix) + option, "auto", device->origin});
    }
  }
  assignments.insert(assignments.end(), overlay.begin(), overlay.end());
}

std::string why_unseen(const std::string& key, const Arm& a, const Arm& b, Instrument instrument) {
  if ((key == "backend.ssim" || key == "loss.window") && a.settings.loss.ssim == 0 &&
      b.settings.loss.ssim == 0) {
    return "the loss has no SSIM term";
  }
  if (key == "scale.cpu_pixels") return "only train picks a downscale";
  if (key == "max_host_memory") return "the arms share their photos";
  if (instrument == Instrument::gate) {
    return key.starts_with("checkpoint") ? "the gate writes no checkpoints" : "";
  }
  if (key == "device" || key == "max_memory") return {};
  if (instrument == Instrument::replay) {
    if (find_setting(key)->reach != Purpose::train) return {};
    return key.starts_with("rates.") ? "the replay's learning rates are zero"
                                     : "the replay is frozen: no seeding, schedule or density edit";
  }
  if (key.starts_with(kBackendPrefix)) {
    return std::string(find_option(key.substr(kBackendPrefix.size()))->unseen_by_parity);
  }
  if (key == "loss.opacity" || key == "loss.scale") return "regularisers act in the update";
  return key.starts_with("loss.") ? "" : "parity takes one view's gradients, with no update";
}

std::string chosen_variant(const Arm& arm, const std::string& option) {
  const auto found = arm.settings.backend.find(option);
  return found == arm.settings.backend.end() ? "auto" : found->second;
}

}  // namespace

std::vector<Arm> make_arms(const std::vector<Settings>& settings) {
  auto arms =
      mapped(settings, [](const Settings& each) { return Arm{each, engine_request(each)}; });
  const FlatSettings defaults = flatten(default_settings());
  for (Arm& arm : arms) {
    arm.device = describe(arm.request.kind, arm.request.index);
    if (!arm.device.unavailable.empty()) throw Error(arm.device.unavailable);
    arm.resolved = make_engine(arm.request)->backend();

    arm.flat = flatten(arm.settings);
    std::erase_if(arm.flat,
                  [](const auto& entry) { return entry.first.starts_with(kBackendPrefix); });
    for (const auto& [option, variant] : arm.resolved)
      arm.flat[std::string(kBackendPrefix) + option] = variant;
    arm.flat["device"] = name_of(arm.request.kind, arm.request.index);
    std::ranges::set_difference(arm.flat, defaults, std::inserter(arm.record, arm.record.end()));
  }
  return arms;
}

Settings for_parity(Settings settings) {
  if (is_gpu(engine_request(settings).kind)) settings.backend.try_emplace("forward", "f32");
  return settings;
}

Settings load_arm_b(const SettingSources& a, const std::string& text, Purpose purpose) {
  const Settings settings_a = load_settings(a, purpose);
  SettingSources sources = a;
  if (text.find('=') == std::string::npos || is_file(text)) {
    if (text.empty()) throw UsageError("arm B is empty; give a config file or KEY=VALUE");
    sources.config = text;
    sources.config_text.reset();
  } else {
    lay_over(sources.flags, parse_overlay(text), settings_a.backend);
  }
  Settings b = load_settings(sources, purpose);

  const FlatSettings flat_b = flatten(b);
  for (const auto& [key, value] : flatten(settings_a)) {
    if (key == "threads" && flat_b.at(key) != value) {
      throw usage_error(
          "threads is {} in A and {} in B, but the arms share their threads; measure each in a run "
          "of its own",
          value, flat_b.at(key));
    }
    const bool shared = key.starts_with("data.") || key == "background" || key == "seed";
    if (shared && flat_b.at(key) != value) {
      throw usage_error(
          "{} is {} in A and {} in B, but both arms need the same photos and seed; set it for both "
          "with --set",
          key, value, flat_b.at(key));
    }
  }
  return b;
}

bool Contrast::blind() const {
  return !changes.empty() &&
         std::ranges::none_of(changes, [](const Change& change) { return change.unseen.empty(); });
}

std::string Contrast::name() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < changes.size(); ++i) {
    if (option.value_or(i) == i) parts.push_back(changes[i].key + "=" + changes[i].b);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void Contrast::mark_not_run(const std::set<std::string>& by_a, const std::set<std::string>& by_b) {
  for (Change& change : changes) {
    if (!change.key.starts_with(kBackendPrefix) || !change.unseen.empty()) continue;
    const std::string prefix = change.key.substr(kBackendPrefix.size()) + "=";
    if (!by_a.contains(prefix + change.a) && !by_b.contains(prefix + change.b)) {
      change.unseen = "its code did not run";
    }
  }
}

Contrast contrast(const Arm& a, const Arm& b, Instrument instrument) {
  Contrast result;
  std::vector<size_t> chosen_options;
  bool only_options = true;
  for (const auto& [key, value] : a.flat) {
    const auto other = b.flat.find(key);
    if (other == b.flat.end() || other->second == value) continue;
    if (key.starts_with(kBackendPrefix)) {
      const std::string option = key.substr(kBackendPrefix.size());
      if (chosen_variant(a, option) != chosen_variant(b, option)) {
        chosen_options.push_back(result.changes.size());
      }
    } else {
      only_options = false;
    }
    result.changes.push_back({key, value, other->second, why_unseen(key, a, b, instrument)});
  }
  if (only_options && chosen_options.size() == 1) result.option = chosen_options.front();
  return result;
}

}  // namespace splat::bench
