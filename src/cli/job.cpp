#include "cli/job.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json_reader.h"
#include "run/run_folder.h"
#include "viewer/export.h"

namespace splat::cli {

constexpr int kJobVersion = 1;

Job read_job(const std::filesystem::path& run) {
  if (!std::filesystem::exists(run / kJobFile)) return {};
  const JsonReader json(run / kJobFile);
  if (const JsonReader version = json.member("version"); version.number() > kJobVersion) {
    version.fail("is newer than this splat reads; update splat");
  }
  Job job{.config = json.member("config").text(), .metrics = json.member("metrics").text()};
  for (const JsonReader& ending : json.member("exports").items()) {
    job.exports.push_back(ending.text());
    if (std::ranges::count(viewer::kFormats, ending.text()) == 0) ending.fail("is not a format");
  }
  return job;
}

void write_job(const std::filesystem::path& run, const Job& job) {
  const nlohmann::ordered_json json{{"version", kJobVersion},
                                    {"exports", job.exports},
                                    {"config", job.config},
                                    {"metrics", job.metrics}};
  write_file(run / kJobFile,
             json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::filesystem::path export_path(const std::filesystem::path& run, const std::string& ending) {
  return (run / kModelFile).replace_extension(ending);
}

}  // namespace splat::cli
