#include "run/job.h"

#include <algorithm>

#include "base/files.h"
#include "base/json_reader.h"
#include "formats/models/model.h"
#include "run/json.h"
#include "run/run_folder.h"
#include "splat/error.h"

namespace splat {

constexpr int kJobVersion = 1;

void StoredJob::add_exports(std::span<const std::string> endings) {
  for (const std::string& ending : endings) {
    if (std::ranges::count(exports, ending) == 0) exports.push_back(ending);
  }
}

StoredJob read_job(const fs::path& run) {
  if (!fs::exists(run / kJobFile)) return {};
  const JsonReader json(run / kJobFile);
  if (const JsonReader version = json.member("version"); version.number() > kJobVersion) {
    version.fail("is newer than this splat reads; update splat");
  }
  StoredJob job{.config = json.member("config").text(), .metrics = json.member("metrics").text()};
  for (const JsonReader& ending : json.member("exports").items()) {
    job.exports.push_back(ending.text());
    if (std::ranges::count(model_endings(), ending.text()) == 0) ending.fail("is not a format");
  }
  return job;
}

void write_job(const fs::path& run, const StoredJob& job) {
  const OrderedJson json{{"version", kJobVersion},
                         {"exports", job.exports},
                         {"config", job.config},
                         {"metrics", job.metrics}};
  write_file(run / kJobFile, indented(json));
}

bool awaits_merging(const fs::path& run) {
  // A merged run that is being trained for longer has a checkpoint.
  return fs::exists(run / kBlocksFolder / kPlanFile) && !fs::exists(run / kCheckpointFile) &&
         read_job(run).metrics.empty();
}

void require_merged(const fs::path& run) {
  if (!awaits_merging(run)) return;
  throw UsageError(
      run.string() +
      " is in blocks, and has no model until splat blocks train and splat blocks merge have run");
}

std::span<const std::string_view> export_endings() { return model_endings().subspan(1); }

fs::path export_path(const fs::path& run, const std::string& ending) {
  return (run / kModelFile).replace_extension(ending);
}

}  // namespace splat
