#include "data/sample/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "config/effect.h"
#include "raster/devices.h"
#include "run/allowed.h"
#include "run/importing.h"
#include "run/jobs.h"
#include "run/json.h"
#include "splat/error.h"

namespace splat {
namespace {

Nuisances nuisances_named(const std::vector<std::string>& given) {
  Nuisances nuisances;
  for (const std::string& word : given) {
    require_given(!word.empty(), "--nuisance");
    const std::string name = one_of("--nuisance", word, kNuisanceNames);
    nuisances.exposure |= name == "all" || name == "exposure";
    nuisances.vignetting |= name == "all" || name == "vignetting";
    nuisances.passers_by |= name == "all" || name == "passers-by";
    nuisances.pose_noise |= name == "all" || name == "pose-noise";
  }
  return nuisances;
}

void remove_sample_files(const fs::path& folder) {
  std::error_code ignored;
  for (const char* name : {"train", "val", "test", "off_path", "masks", "depth", "points.ply",
                           "truth.json", "transforms_val.json", "transforms_test.json", "images"}) {
    fs::remove_all(folder / name, ignored);
  }
}

std::optional<int> town_card(const SettingSources& sources, Observer& observer) {
  const Settings settings = load_settings(sources, Purpose::replay);
  if (settings.device != DeviceChoice::cpu &&
      kind_of(settings.device).value_or(EngineKind::cuda) != EngineKind::cuda) {
    throw UsageError("--device must be auto, cuda or cpu for the town");
  }
  const std::optional<int> card = start_card(settings).verdict.get();
  if (!card && settings.device != DeviceChoice::cpu) {
    observer.notice("Using the CPU: " + describe(EngineKind::cuda).unavailable);
  }
  return card;
}

void write_town(const SampleJob& job, const SettingSources& sources, Observer& observer) {
  TownOptions options{.card = town_card(sources, observer), .depth = job.depth};
  options.views = job.views.value_or(options.views);
  options.width = job.width.value_or(options.width);
  std::mutex showing;
  int begun = 0;
  options.before_photo = [&] {
    observer.check();
    const std::scoped_lock lock(showing);
    ++begun;
    observer.show(static_cast<double>(begun) / options.views,
                  fmt::format("Tracing photo {} of {}", begun, options.views));
  };
  write_town_sample(job.folder, options);
}

}  // namespace

bool is_new_or_empty(const fs::path& folder) {
  return !fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder));
}

Report run_sample(const SampleJob& job, const SettingSources& sources, Observer& observer) {
  const fs::path& folder = job.folder;
  const std::string scene = one_of("--scene", job.scene, kSceneNames);
  const bool is_outdoor = scene == "outdoor";
  const bool is_town = scene == "town";
  const Nuisances nuisances = nuisances_named(job.nuisances);
  if (!is_outdoor && !job.nuisances.empty()) throw UsageError("--nuisance needs --scene outdoor");
  if (!is_town && job.views) throw UsageError("--views needs --scene town");
  require_effects(sources, [&](const Assignment& given) -> std::string_view {
    return given.key == "device" && !is_town ? ": only --scene town uses it" : "";
  });
  kSampleWidth.check(job.width);
  kSampleViews.check(job.views);
  require_given(!folder.empty(), "DIR");
  if (!is_new_or_empty(folder)) {
    throw UsageError(folder.string() + " already exists; choose a new or empty folder");
  }
  const auto check = [&] { observer.check(); };
  try {
    if (is_town) {
      write_town(job, sources, observer);
    } else if (is_outdoor) {
      write_outdoor_sample(
          folder, {job.width.value_or(OutdoorOptions().width), nuisances, check, job.depth});
    } else {
      write_sample(folder, {.size = job.width.value_or(SampleOptions().size),
                            .before_photo = check,
                            .depth = job.depth});
    }
  } catch (const Error&) {
    remove_sample_files(folder);
    throw;
  }
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return observer.report("Wrote the sample scene to " + folder.string(),
                         indented({{"folder", folder.string()}, {"files", files}}));
}

}  // namespace splat
