#include "run/run.h"

#include <fmt/format.h>

#include "base/system.h"
#include "base/threads.h"
#include "config/effect.h"
#include "data/reposing.h"
#include "run/allowed.h"
#include "run/extending.h"
#include "run/finishing.h"
#include "run/metrics.h"
#include "splat/error.h"
#include "train/cpu_plan.h"
#include "train/engines.h"

namespace splat {
namespace {

void announce(const Plan& plan, const Device& device, Observer& observer) {
  if (const auto text = cpu_fallback_note(plan.asked, device.kind)) observer.notice(*text);
  observer.say(plan.is_cut_down() ? Observer::Level::notice : Observer::Level::note,
               fmt::format("Training on {} photos with {} ({}): {}.", plan.views.size(),
                           name_of(device.kind), device.name, plan.summary()));
  for (const std::string& text : plan.notes()) observer.notice(text);
}

std::string progress_text(const LogRow& row) {
  // The first steps say little about the rest.
  const std::string left =
      row.progress < 0.01
          ? ""
          : fmt::format("  {:.0f} s left", row.seconds / row.progress - row.seconds);
  return fmt::format("step {}  loss {:.4f}  {} splats{}", row.step, row.loss, row.splats, left);
}

}  // namespace

bool was_posed_by(capture::Solver solver, const fs::path& data,
                  const std::optional<History>& history) {
  const std::optional<capture::Source> source = capture::find_source(data);
  return source && history && history->record &&
         std::ranges::any_of(capture::all_kept(*source), [&](const capture::Kept& kept) {
           return kept.record.solver == solver && kept.record.id() == history->record->import_key;
         });
}

Run::Run(v1::TrainJob job, const SettingSources& sources, Observer& observer, Loader loader,
         const fs::path& root)
    : job_(std::move(job)), observer_(observer), loader_(std::move(loader)), start_{sources} {
  using enum RunFolder::Opening;
  kStopAt.check(job_.stop_at);
  for (const std::string& ending : job_.exports) {
    require_given(!ending.empty(), "--export");
    start_.job.exports.push_back(one_of("--export", ending, export_endings()));
  }
  if (job_.resume && job_.output.empty()) throw UsageError("--resume needs the run's -o");
  require_given(job_.resume || loader_ || !job_.data.empty(), "DATA");
  if (!job_.resume) start_.settings = load_settings(sources, Purpose::train);
  if (!job_.output.empty()) {
    folder_.emplace(root / job_.output, job_.resume ? resume : fresh);
  } else if (!loader_) {
    folder_.emplace(root / "runs" / run_name(job_.data), named);
  } else {
    constexpr std::string_view kWhy = "without a run folder";
    require_effect(job_.exports.empty(), "--export", kWhy);
    require_effects(sources, [&](const Assignment& typed) {
      return typed.key.starts_with("checkpoint") ? kWhy : "";
    });
  }
  if (job_.resume) reopen(*folder_, start_, observer_);
  if (job_.data.empty() && !loader_) job_.data = history_of(folder()).data;
  if (job_.data.empty() && !loader_)
    throw UsageError("this run does not name its dataset; give it");
  require_effect(!solver_ || !loader_, "--sfm", "with a dataset that is loaded");
  require_effect(!solver_ || !job_.resume || was_posed_by(*solver_, job_.data, start_.history),
                 "--sfm", ": the run keeps its poses");
  settings_ = start_.settings;
  if (folder_) keeper_.emplace(*folder_, dataset_, observer_);
}

fs::path Run::posed_data(const std::shared_future<void>& starting, PoseWatch watch) {
  if (job_.resume) return job_.data;
  const std::optional<capture::Source> source = capture::find_source(job_.data);
  require_effect(!solver_ || source || !is_there(job_.data), "--sfm", ": the dataset has poses");
  if (!source) return job_.data;
  if (solver_ == capture::Solver::colmap) starting.get();  // That takes minutes anyway.
  bool has_searched = false;
  watch.progress = [&, theirs = watch.progress](double fraction, std::string_view text) {
    has_searched = true;
    if (is_ready(starting)) starting.get();  // A device that has failed ends the search.
    if (theirs) theirs(fraction, text);
  };
  // The run's seed is not passed on, so that all runs on this input can share the poses.
  const capture::Kept kept =
      find_poses(*source,
                 {.solver = solver_,
                  .card = start_card(settings_),
                  .uses_masks = settings_.data.masks != MaskMeaning::none,
                  .memory = {settings_.max_memory, settings_.max_host_memory}},
                 observer_, watch);
  if (has_searched) watch.progress(1, "preparing to train");
  start_.import_key = kept.record.id();
  return kept.folder;
}

void Run::load(const PoseWatch& watch, Decode decode) {
  // The driver starts while files are read and decoded.
  std::shared_future starting = in_background([&] {
    engine_ = start_.is_trained ? viewing_engine(Splats(), start_.settings)
                                : make_engine(engine_request(start_.settings));
  });
  const std::optional<History>& own = start_.history;
  if (!own) earlier_ = history_of_start(settings_);
  if (loader_) {
    starting.get();
    dataset_ = loader_(start_.settings);
    settings_ = start_.settings;
    dataset_ = sized_for_training(std::move(dataset_), settings_, engine_->kind());
    hold_out_only_unseen(dataset_, own ? *own : earlier_.value_or(History()));
  } else {
    if (!own) posed_ = posed_data(starting, watch);
    // Photos are not decoded for a run that is likely to turn to blocks. One with a small budget
    // does not wait for the driver to learn that.
    constexpr int64_t kLargeBudget = 2'000'000;
    if (!own && !job_.view && settings_.max_splats > kLargeBudget) {
      starting.get();
      if (settings_.max_splats > splat_limit()) decode = Decode::on_demand;
    }
    decode_ = decode;
    dataset_ = own ? open_dataset_of(*own, job_.data, settings_, decode)
                   : open_for_training(posed_, settings_, earlier_, decode);
  }
  if (own && own->record && dataset_.capture &&
      !shares_photos(dataset_.capture->shots, *own->record)) {
    throw UsageError("cannot resume: the photos are not those of the run");
  }
  observer_.warn_all(dataset_.warnings);
  check_effects(start_.sources, dataset_);
  for (const std::string& ending : start_.job.exports) {
    require_origin_fits(export_path(folder(), ending), dataset_.origin);
  }
  starting.get();
  device_ = describe(engine_->kind(), settings_.device_index);
  history_ = own ? *own : History{.record = record_of(dataset_, earlier_)};
  history_.origin = dataset_.origin;
  if (start_.is_extended) start_.checkpoint = reopened(*own, dataset_, settings_, *engine_);
  observer_.becomes_stoppable();
}

void Run::open_again(Decode decode) {
  if (std::exchange(decode_, decode) == decode) return;
  dataset_ = {};
  platform::return_free_memory();
  dataset_ = open_for_training(posed_, settings_, earlier_, decode);
}

int64_t Run::splat_limit() {
  engine_->set_objective(objective_of(settings_));
  return static_cast<int64_t>(engine_->splat_limit(settings_.sh_degree));
}

void Run::record(const Settings& planned) {
  record_start(*folder_, start_, job_.data, history_.record, planned);
  folder_->keep();
}

void Run::begin(const Settings& planned) {
  require_effect(planned.seconds > 0 || job_.stop_at < planned.steps, kStopAt.option,
                 fmt::format(": the run ends at step {}", planned.steps));
  const uint32_t done = start_.checkpoint ? start_.checkpoint->position.step : 0;
  require_effect(!job_.stop_at || std::cmp_greater_equal(*job_.stop_at, done), kStopAt.option,
                 fmt::format(": the run is at step {}", done));
  if (folder_) {
    keeper_->plan(planned);
    if (start_.is_extended) extend(*folder_, start_, observer_);
    record_start(*folder_, start_, job_.data, history_.record, planned);
    keeper_->plan(planned);  // Those files have used their room.
    start_.job.config = to_toml(planned);
  }
  announce({start_.settings, planned, dataset_.train, device_.kind}, device_, observer_);
  if (start_.checkpoint) observer_.note(fmt::format("Resuming after step {}.", done));
}

TrainReport Run::fit_model(TrainHooks& hooks) {
  hooks.note = [this](const std::string& text) { observer_.notice(text); };
  hooks.planned = [this](const Settings& planned) { begin(planned); };
  hooks.stop_at = job_.stop_at;
  hooks.progress = [this, theirs = hooks.progress](const LogRow& row) {
    observer_.show(row.progress, progress_text(row));
    if (keeper_) keeper_->follow(row.splats);
    if (theirs) theirs(row);
  };
  hooks.stop = [this, theirs = hooks.stop] {
    return is_stopping_ = observer_.stop() || (theirs && theirs());
  };
  if (keeper_) {
    hooks.save_now = [this, theirs = hooks.save_now] {
      return is_save_asked_ = theirs && theirs();
    };
    hooks.save = [this, theirs = hooks.save, last = hooks.stop_at](const Checkpoint& state) {
      keeper_->save(state, std::exchange(is_save_asked_, false),
                    is_stopping_ || state.position.step == last);
      if (theirs) theirs(state);
    };
  }
  if (start_.checkpoint) return fit(*engine_, dataset_, settings_, hooks, {&*start_.checkpoint});
  const std::optional<Splats> given = given_splats(settings_, dataset_, observer_);
  return fit(*engine_, dataset_, settings_, hooks, {.model = given ? &*given : nullptr});
}

RunResult Run::train(TrainHooks& hooks) {
  open_again(Decode::both);
  const auto ending = [&] {
    return Ending{*folder_, *engine_, dataset_, settings_, start_.job, observer_};
  };
  if (start_.is_trained) {
    const Splats splats = read_model(*folder_ / kModelFile);
    engine_->set_splats(splats);
    RunResult result{{.settings = settings_}, complete(ending(), splats), summary()};
    const Metrics metrics = read_metrics(folder()).value();
    result.report.steps = static_cast<uint32_t>(metrics.steps);
    result.report.splats = splats.size();
    result.report.train_seconds = metrics.train_seconds;
    return result;
  }
  const TrainReport report = fit_model(hooks);
  history_.refined = report.refined;
  history_.stages = report.stages;
  history_.sky = report.sky;
  if (folder_ && !report.finished) keeper_->stop(*engine_, report);
  if (!folder_ || !report.finished) return {report};
  folder_->keep();
  if (settings_.seconds > 0 && report.train_seconds > 1.05 * settings_.seconds) {
    observer_.warn(
        fmt::format("training took {:.2f} s: setting up and single steps take too long for {} s",
                    report.train_seconds, settings_.seconds));
  }
  start_.job.metrics =
      metrics_json({folder(), job_.data, report, device_, *engine_, dataset_.origin});
  const std::optional<Scores> scores = finish(ending(), engine_->splats(), report);
  if (settings_.checkpoint && !save_failure().empty()) fail_after_model(*folder_, save_failure());
  folder_->release_reserve();
  return {report, scores, summary()};
}

Report Run::summary() const {
  return summary_of(folder(), held_out(dataset_).size(),
                    fmt::format("{:.1f} s {}", observer_.seconds(),
                                start_.history ? "since resuming" : "in all"));
}

}  // namespace splat
