#include "blocks/planned.h"

#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "run/inputs.h"
#include "run/run_folder.h"
#include "sfm/import/source.h"

namespace splat::blocks {
namespace {

Plan read_plan(const fs::path& run) {
  const fs::path file = run / kBlocksFolder / kPlanFile;
  if (!is_there(file))
    throw usage_error("{} has no plan; splat blocks plan makes one", run.string());
  return plan_of(JsonReader(file));
}

void require_planned(const Settings& planned, const Settings& given, const std::string& source) {
  const std::vector<std::string> changed = differences(planned, given);
  if (changed.empty()) return;
  throw usage_error("{} cannot change the plan, which has {}; for that, plan again", source,
                    fmt::join(changed, "; "));
}

}  // namespace

Planned::Planned(fs::path run, SettingSources sources)
    : run_(std::move(run)), plan_(read_plan(run_)) {
  const Settings planned = from_toml(plan_.config, (run_ / kBlocksFolder / kPlanFile).string());
  const fs::path config = run_ / kConfigFile;
  sources.base = from_toml(read_text(config), config.string());
  require_planned(planned, *sources.base, config.string());
  settings_ = load_settings(sources, Purpose::train);
  require_planned(planned, settings_, "a setting");
}

fs::path Planned::folder_of(size_t block) const {
  return run_ / kBlocksFolder / fmt::format("{:03}", block);
}

std::optional<JsonReader> Planned::report_of(size_t block) const {
  const fs::path result = folder_of(block) / kResultFolder;
  if (!is_there(result / kReportFile) || !is_there(result / kModelFile)) return std::nullopt;
  JsonReader report(result / kReportFile);
  report.require_version(kReportVersion);
  const bool is_own = report.member("plan").text() == plan_.key &&
                      report.member("block").number() == static_cast<double>(block);
  return is_own ? std::optional(std::move(report)) : std::nullopt;
}

Splats Planned::coarse() const {
  const fs::path file = run_ / kBlocksFolder / kCoarseFile;
  Splats splats = read_model(file);
  if (hash_of(splats) != plan_.coarse) throw FileError(file, "has changed since the plan was made");
  return splats;
}

Dataset Planned::dataset(const Settings& settings, std::span<const size_t> views) const {
  Dataset dataset = open_dataset_of(history_of(run_), {}, settings, Decode::on_demand);
  const std::vector<std::string> identities = identities_of(dataset.train);
  std::map<std::string_view, const View*> found;
  for (size_t i = 0; i < identities.size(); ++i) found[identities[i]] = &dataset.train[i];
  dataset.train = mapped(views, [&](size_t view) {
    const auto same = found.find(plan_.views[view].identity);
    if (same == found.end()) refuse_photo(view);
    return *same->second;
  });
  if (hash_of(dataset.points) != plan_.points)
    throw UsageError(
        "the dataset's points have changed since the plan was made; restore them, or plan again");
  return dataset;
}

void Planned::refuse_photo(size_t view) const {
  throw usage_error(
      "the photo {}, its mask or its camera has changed or gone since the plan was made; restore "
      "it, or plan again",
      excerpt(plan_.views[view].name));
}

}  // namespace splat::blocks
