// Joins the blocks' results into an ordinary run folder.
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/threads.h"
#include "blocks/jobs.h"
#include "blocks/painter.h"
#include "blocks/planned.h"
#include "blocks/sizing.h"
#include "formats/images/image_io.h"
#include "model/edit.h"
#include "run/finishing.h"
#include "run/json.h"
#include "run/metrics.h"
#include "run/pictures.h"
#include "scene/orbit.h"
#include "sfm/import/source.h"
#include "train/engines.h"

namespace splat::blocks {
namespace {

std::vector<JsonReader> reports_of(const Planned& planned) {
  std::vector<JsonReader> reports;
  std::vector<size_t> missing;
  std::vector<size_t> stale;
  for (size_t block = 0; block < planned.plan().blocks.size(); ++block) {
    if (std::optional<JsonReader> report = planned.report_of(block)) {
      reports.push_back(std::move(*report));
    } else {
      (is_there(planned.folder_of(block) / kResultFolder) ? stale : missing).push_back(block);
    }
  }
  std::vector<std::string> faults;
  const auto name = [&](const std::vector<size_t>& blocks, std::string_view fault) {
    if (blocks.empty()) return;
    faults.push_back(fmt::format("block{} {} {} {}", blocks.size() > 1 ? "s" : "",
                                 fmt::join(blocks, ", "), blocks.size() > 1 ? "are" : "is", fault));
  };
  name(missing, "missing: run splat blocks train");
  name(stale,
       "stale, being damaged or of another plan or block: delete the folder `result` of each, "
       "and train again");
  if (!faults.empty()) throw work_error("cannot merge; {}", fmt::join(faults, "; "));
  return reports;
}

size_t count_in(const JsonReader& json, const std::string& key) {
  return json.member(key).whole_number(0, INT_MAX);
}

// As if the blocks had been trained in turn.
TrainReport report_of_all(const Planned& planned, std::span<const JsonReader> reports) {
  const History& fits = planned.plan().fits;
  TrainReport sum{.settings = planned.settings(),
                  .refined = fits.refined,
                  .stages = fits.stages,
                  .sky = fits.sky};
  const auto count = static_cast<double>(reports.size());
  for (size_t block = 0; block < reports.size(); ++block) {
    const JsonReader metrics = reports[block].member("metrics");
    const std::vector<JsonReader> log = reports[block].member("log").items();
    for (size_t i = log.size(), stride = divide_up<size_t>(reports.size(), 4);
         const JsonReader& item : log) {
      if (--i % stride != 0) continue;
      const std::vector<double> row = item.numbers(6);
      sum.log.push_back({sum.steps + static_cast<uint64_t>(row[0]),
                         sum.splats + static_cast<uint64_t>(row[1]),
                         (static_cast<double>(block) + row[2]) / count, sum.train_seconds + row[3],
                         row[4], row[5]});
    }
    sum.steps += count_in(metrics, "steps");
    sum.splats += count_in(reports[block], "splats");
    sum.train_seconds += metrics.member("train_seconds").number();
    sum.setup_seconds += metrics.member("setup_seconds").number();
    sum.density_seconds += metrics.member("density_seconds").number();
    sum.ms_per_step += metrics.member("ms_per_step").number() / count;
    sum.peak_device_bytes = greater(
        sum.peak_device_bytes, static_cast<size_t>(metrics.member("peak_device_bytes").number()));
  }
  return sum;
}

// The device is the one that trained the first block.
std::string with_blocks(const std::string& metrics, const Plan& plan,
                        std::span<const JsonReader> reports) {
  OrderedJson json = OrderedJson::parse(metrics);
  for (const char* key : {"device", "device_name", "backend"})
    json[key] = OrderedJson::parse(reports.front().member("metrics").member(key).dump());
  json["plan_seconds"] = plan.seconds;
  json["coarse_steps"] = plan.coarse_steps;
  for (const JsonReader& report : reports) {
    json["blocks"].push_back(
        {{"photos", count_in(report, "photos")},
         {"splats", count_in(report, "splats")},
         {"train_seconds", report.member("metrics").member("train_seconds").number()},
         {"seconds", report.member("seconds").number()}});
  }
  return indented(json);
}

void append_block(const Planned& planned, size_t block, const JsonReader& report,
                  MergedModel& model) {
  const fs::path file = planned.folder_of(block) / kResultFolder / kModelFile;
  const Splats splats = read_model(file);
  if (splats.size() == count_in(report, "splats") &&
      splats.sh_degree == planned.settings().sh_degree) {
    auto hash = in_background([&] { return hash_of(splats); });
    model.append(splats);
    if (hash.get() == report.member("hash").text()) return;
  }
  throw file_error(
      file, "has changed since block {} was trained; delete its folder, and train again", block);
}

class Merge {
 public:
  Merge(const Planned& planned, Observer& observer) : planned_(planned), observer_(observer) {}

  Report run() {
    observer_.becomes_stoppable();
    auto starting = in_background([&] { return viewing_engine(coarse_, settings_); });
    const History history = history_of(folder_.path());
    dataset_ = planned_.dataset(settings_, planned_.all_views(), history);
    observer_.warn_all(dataset_.warnings);
    engine_ = starting.get();
    Site site{world_of(dataset_, coarse_), {}, dataset_.train};
    const Orbit orbit =
        site.orbit.emplace(orbit_of(dataset_.train, site.world.up, Scenery(coarse_), *engine_));

    Splats sky = std::exchange(coarse_, {});
    keep_if(sky, [&](size_t i) { return plan_.fits.sky.holds(sky.means[i]); });
    set_sh_degree(sky, settings_.sh_degree);
    report_.splats += sky.size();
    MergedModel model(folder_ / kModelFile, report_.splats, sky,
                      notes_of(settings_, dataset_.origin, plan_.fits.sky));
    for (size_t block = 0; block < reports_.size(); ++block) {
      tell(block, reports_.size(), "merging");
      append_block(planned_, block, reports_[block], model);
    }
    model.append(sky);
    model.commit();

    StoredJob job{read_job(folder_.path()).exports, to_toml(summed(settings_, reports_.size()))};
    job.metrics = with_blocks(
        metrics_json({folder_.path(), history.data, report_, {}, *engine_, dataset_.origin}), plan_,
        reports_);
    std::optional<Scores> scores;
    const std::string failure = failure_of([&] {
      write_file(folder_ / kConfigFile, job.config);
      write_file(folder_ / kLogFile, log_csv(report_.log));
      write_file(folder_ / kChartFile, chart_svg(report_.log));
      scores = look_at(model, job.metrics);
    });
    if (!failure.empty()) fail_after_model(folder_, failure);
    const std::string exports_failure = export_all(job, site);
    write_metrics(scored_metrics(job.metrics, scores, orbit, site.world, 0));
    write_job(folder_.path(), job);
    if (!exports_failure.empty()) fail_after_model(folder_, exports_failure);
    return summary_of(folder_.path(), held_out(dataset_).size(),
                      fmt::format("{}, {:.1f} s to merge", blocks_text(reports_.size()),
                                  monotonic_seconds() - began_));
  }

 private:
  void tell(size_t done, size_t count, std::string_view stage) {
    observer_.check();
    observer_.show(static_cast<double>(done) / static_cast<double>(count), stage);
  }

  // Draws the preview, and gives the scores.
  std::optional<Scores> look_at(const MergedModel& model, const std::string& metrics) {
    const Vec3f background = background_of(settings_);
    const std::span<const View> scored = held_out(dataset_);
    // A block's worth, or more if they are small. Drawing also takes room for its pictures.
    constexpr size_t kLeastRoom = 2'000'000;
    Painter painter(model, *engine_, background,
                    lesser(greater<size_t>(settings_.max_splats, kLeastRoom),
                           engine_->splat_limit(settings_.sh_degree) / 2));
    write_render(folder_ / kPreviewFile,
                 preview(scored.empty() ? dataset_.train : scored, background,
                         [&](const Camera& camera) { return painter.render(camera); }));
    if (scored.empty()) return std::nullopt;
    return painter.score(scored, response_in_metrics(dataset_, metrics),
                         [&](size_t view) { tell(view, scored.size(), "scoring"); });
  }

  // Unlike the rest, these need the whole model in memory.
  std::string export_all(const StoredJob& job, const Site& site) {
    if (job.exports.empty()) return {};
    std::promise<Site> known;
    known.set_value(site);
    std::vector<std::string> warnings;
    std::string failure =
        write_exports({folder_, *engine_, dataset_, settings_, job, observer_},
                      read_model(folder_ / kModelFile), known.get_future(), warnings);
    observer_.warn_all(warnings);
    return failure;
  }

  void write_metrics(const std::string& metrics) const {
    OrderedJson json = OrderedJson::parse(metrics);
    double total =
        plan_.seconds + (json["merge_seconds"] = monotonic_seconds() - began_).get<double>();
    for (const JsonReader& report : reports_) total += report.member("seconds").number();
    json["total_seconds"] = total;
    write_file(folder_ / kMetricsFile, observer_.with_warnings(indented(json)));
  }

  const Planned& planned_;
  Observer& observer_;
  double began_ = monotonic_seconds();
  const Plan& plan_ = planned_.plan();
  const Settings& settings_ = planned_.settings();
  RunFolder folder_{planned_.run(), RunFolder::Opening::resume};
  std::vector<JsonReader> reports_ = reports_of(planned_);
  TrainReport report_ = report_of_all(planned_, reports_);
  Splats coarse_ = planned_.coarse();  // It stands in for the model in finding the world frame.
  Dataset dataset_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace

Report run_merge(const fs::path& run, const SettingSources& sources, Observer& observer) {
  const Planned planned(run, sources);
  return with_threads(resolve_threads(planned.settings().threads),
                      [&] { return Merge(planned, observer).run(); });
}

}  // namespace splat::blocks
