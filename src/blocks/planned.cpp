#include "blocks/planned.h"

#include <fmt/ranges.h>

#include <numeric>

#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "blocks/sizing.h"
#include "data/file_finder.h"
#include "run/inputs.h"
#include "run/job.h"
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
  if (plan_.is_automatic && !awaits_merging(run_) && !is_there(folder_of(0)))
    throw usage_error("{} is a finished run, and has kept no blocks", run_.string());
  const Settings planned = from_toml(plan_.config, (run_ / kBlocksFolder / kPlanFile).string());
  const fs::path config = run_ / kConfigFile;
  sources.base = from_toml(read_text(config), config.string());
  Settings& base = *sources.base;
  // A merged run's has the totals.
  if (differences(summed(planned, plan_.blocks.size()), base).empty()) {
    base.max_splats = planned.max_splats;
    base.steps = planned.steps;
    base.seconds = planned.seconds;
    base.pace = planned.pace;
    base.density.usual_splats = planned.density.usual_splats;
  }
  require_planned(planned, base, config.string());
  settings_ = load_settings(sources, Purpose::train);
  require_planned(planned, settings_, "a setting");
}

fs::path Planned::folder_of(size_t block) const {
  return run_ / kBlocksFolder / fmt::format("{:03}", block);
}

std::optional<JsonReader> Planned::report_of(size_t block) const {
  const fs::path result = folder_of(block) / kResultFolder;
  if (!is_there(result / kModelFile)) return std::nullopt;
  try {
    JsonReader report(result / kReportFile);
    report.require_version(kReportVersion);
    const bool is_own = report.member("plan").text() == plan_.key &&
                        report.member("block").number() == static_cast<double>(block);
    return is_own ? std::optional(std::move(report)) : std::nullopt;
  } catch (const FileError&) {
    return std::nullopt;
  }
}

Splats Planned::read(std::string_view name, const std::string& hash) const {
  const fs::path file = run_ / kBlocksFolder / name;
  Splats splats = read_model(file);
  if (hash_of(splats) != hash) throw FileError(file, "has changed since the plan was made");
  return splats;
}

Splats Planned::coarse() const { return read(kCoarseFile, plan_.coarse); }

std::vector<size_t> Planned::all_views() const {
  std::vector<size_t> views(plan_.views.size());
  std::iota(views.begin(), views.end(), 0);
  return views;
}

Dataset Planned::dataset(const Settings& settings, std::span<const size_t> views,
                         const History& history) const {
  if (!is_there(history.data)) {
    throw file_error(history.data,
                     "the run's dataset is not here. Every worker needs it; if it has moved, run: "
                     "splat train NEW -o {} --resume",
                     run_.string());
  }
  Dataset dataset = open_dataset_of(history, {}, settings, Decode::on_demand);
  if (dataset.train.size() > plan_.views.size()) {
    dataset.warnings.push_back(
        fmt::format("{} photos are newer than the plan, and have not been trained on",
                    dataset.train.size() - plan_.views.size()));
  }
  const std::vector<std::string> identities = identities_of(dataset.train);
  std::map<std::string_view, const View*> found;
  for (size_t i = 0; i < identities.size(); ++i) found[identities[i]] = &dataset.train[i];
  dataset.train = mapped(views, [&](size_t view) {
    const auto same = found.find(plan_.views[view].identity);
    if (same == found.end() || !may_have(*same->second, plan_.views[view].content))
      refuse_photo(view);
    return *same->second;
  });
  dataset.points = as_points(read(kPointsFile, plan_.points));
  return dataset;
}

void Planned::refuse_photo(size_t view) const {
  throw usage_error(
      "the photo {}, its mask or its camera has changed or gone since the plan was made; restore "
      "it, or plan again",
      excerpt(plan_.views[view].name));
}

}  // namespace splat::blocks
