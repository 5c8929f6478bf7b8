#include "data/sample/sample.h"

#include <algorithm>

#include "run/allowed.h"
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
                           "truth.json", "transforms_val.json", "transforms_test.json"}) {
    fs::remove_all(folder / name, ignored);
  }
}

}  // namespace

bool is_new_or_empty(const fs::path& folder) {
  return !fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder));
}

Report run_sample(const SampleJob& job, Observer& observer) {
  const fs::path& folder = job.folder;
  const bool is_outdoor = one_of("--scene", job.scene, kSceneNames) == "outdoor";
  const Nuisances nuisances = nuisances_named(job.nuisances);
  if (!is_outdoor && !job.nuisances.empty()) throw UsageError("--nuisance needs --scene outdoor");
  kSampleWidth.check(job.width);
  require_given(!folder.empty(), "DIR");
  if (!is_new_or_empty(folder)) {
    throw UsageError(folder.string() + " already exists; choose a new or empty folder");
  }
  const auto check = [&] { observer.check(); };
  try {
    if (is_outdoor) {
      write_outdoor_sample(folder, {job.width.value_or(OutdoorOptions().width), nuisances, check});
    } else {
      write_sample(folder,
                   {.size = job.width.value_or(SampleOptions().size), .before_photo = check});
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
