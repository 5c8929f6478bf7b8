#include "train/trainer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/awake_clock.h"
#include "base/threads.h"
#include "data/photo_source.h"
#include "formats/models/model.h"
#include "splat/error.h"
#include "train/average.h"
#include "train/corrections.h"
#include "train/density/policy.h"
#include "train/engines.h"
#include "train/seeding/seeding.h"
#include "train/sightings.h"
#include "train/training_views.h"

namespace splat {
namespace {

// A chunk is the steps of one call to the engine. Progress and Ctrl-C are served between chunks.
constexpr double kMaxChunkSteps = 100;
constexpr double kLogInterval = 1.0 / 250;

// Sums over some steps.
struct Tally {
  double steps = 0, seconds = 0, loss = 0, psnr = 0;
};

// A caller's loss expects renders of its photos' size, unless it has asked for others.
Settings suited_to(const TrainHooks& hooks, Settings settings) {
  int& factor = settings.schedule.coarse_factor;
  if (hooks.extra_loss.evaluate && factor == 0) factor = 1;
  return settings;
}

class Trainer {
 public:
  Trainer(Engine& engine, const Dataset& dataset, const Settings& settings, const TrainHooks& hooks,
          const Outset& outset)
      : engine_(engine),
        dataset_(dataset),
        hooks_(hooks),
        part_of_scene_(outset.part),
        settings_(plan(suited_to(hooks, settings), dataset.train, engine.kind())),
        layout_(layout_of(dataset.train, Scenery(dataset.points))),
        timeline_(settings_,
                  outset.checkpoint != nullptr ? outset.checkpoint->pace : std::vector<uint32_t>()),
        order_(dataset.train.size(), random_for(settings_, Draw::views)),
        nearest_(nearest_depths(dataset)),
        scouting_(scout_and_load(outset.checkpoint, outset.model)),
        corrections_(settings_, dataset, layout_, scouting_.exposures, outset.checkpoint,
                     start_of(outset.checkpoint)) {
    const auto& [resume, model, part, will_be_cut] = outset;
    if (part != nullptr) corrections_.hold(part->gains, part->stages);
    if (will_be_cut) corrections_.wait_for_cover();
    if (hooks_.found_sky) hooks_.found_sky(scouting_.sky);
    if (resume != nullptr) objective_.adam_origin = resume->adam_origin;
    // Under a sky no background shows, and one that changes makes the ground opaque.
    objective_.random_background =
        (settings_.data.masks == MaskMeaning::empty && dataset.masks > 0) || scouting_.sky.exists();
    corrections_.steer(objective_);
    engine_.set_objective(objective_);
    const size_t given = model != nullptr && part == nullptr ? model->size() : 0;
    // An `auto` budget makes room for the model.
    if (settings.max_splats == 0 && settings_.max_splats > 0)
      settings_.max_splats = greater(settings_.max_splats, static_cast<int64_t>(given));
    const size_t budget = fit_budget();
    if (given > budget) {
      throw FileError(
          settings_.seeding.model,
          fmt::format("its {} splats exceed the budget of {}; raise --max-splats or --max-memory",
                      given, budget));
    }
    // A finished run that is carried on may have been given a new budget.
    if (resume != nullptr && resume->adam_origin == resume->position.step &&
        resume->state.splats.size() > budget) {
      throw UsageError(fmt::format(
          "the run's {} splats exceed the budget of {}; raise --max-splats or --max-memory",
          resume->state.splats.size(), budget));
    }
    const double planning = now();
    if (hooks_.planned) hooks_.planned(settings_);
    origin_ += now() - planning;
    policy_ = make_policy(
        {&engine_.population(), &settings_, &position_.density, layout_, dataset.train.size(),
         budget, scouting_.sky, part,
         will_be_cut ? typical_depth(dataset.train, layout_, Scenery(dataset.points)) : 0});
    if (resume != nullptr) {
      engine_.restore(resume->state);
      position_ = resume->position;
      log_ = resume->log;
      average_ = resume->average;
      origin_ = now() - position_.train_seconds;
    } else {
      if (model != nullptr) {
        engine_.set_splats(*model);
      } else {
        engine_.set_splats(seed_splats(dataset, layout_, scouting_, settings_, budget));
      }
      policy_->sort();
      position_.density.first_count = part != nullptr ? part->seeds : engine_.count();
      position_.setup_seconds = elapsed();
    }
    // The steps need none of its pictures.
    scouting_ = {.sky = scouting_.sky, .free = std::move(scouting_.free)};
    saved_at_ = elapsed();
  }

  TrainReport run() {
    while (has_steps_left()) {
      if (hooks_.between) {
        const double began = now();
        const double paused = hooks_.between(engine_);
        origin_ += lesser(paused, now() - began);
      }
      if (position_.step == hooks_.stop_at || (hooks_.stop && hooks_.stop())) {
        save();
        return report(false);
      }
      const double interval = settings_.checkpoint_seconds;
      const bool asked = hooks_.save_now && hooks_.save_now();
      if (asked || (interval > 0 && elapsed() - saved_at_ >= interval)) save();
      if (!asked) run_chunk();  // A paused run is to stay at its step.
    }
    if (unlogged_.steps > 0) log_.push_back(latest_row(timeline_.at(position_.step)));
    if (position_.density.surveying != 0) {
      note("The run ended before it had drawn every view again, so its last pruning was skipped.");
    }
    if (settings_.checkpoint) save();
    if (position_.snapshots > 0) {
      take_snapshot();
      engine_.set_splats(average_);
    }
    return report(true);
  }

 private:
  // The engine compiles its kernels and takes the photos while the cores scout them.
  Scouting scout_and_load(const Checkpoint* resume, const Splats* model) {
    if (resume != nullptr) check_same_run(*resume);
    objective_.has_extra_loss = has_extra_loss();
    engine_.set_objective(objective_);
    const std::vector<View> views =
        with_coarse_levels(dataset_.train, coarse_level_at(settings_, 0));
    const Splats* start = resume != nullptr ? &resume->state.splats : model;
    const Part* part = part_of_scene_;
    auto scouting = in_background([&] {
      return part != nullptr ? Scouting{.sky = part->sky, .free = part->free}
                             : scout(dataset_, layout_, settings_, start);
    });
    if (!are_in_memory(views)) scouting.wait();  // There is room to decode for only one of them.
    auto budget = static_cast<size_t>(settings_.max_splats);
    if (part != nullptr) budget = part->total_at(budget);
    const size_t most = budget > 0 && start != nullptr ? greater(budget, start->size()) : budget;
    engine_.set_views(views, {most, settings_.sh_degree});
    return scouting.get();
  }

  // Adam's bias correction goes by the step, although a splat of a wide scene is updated in few of
  // them. One run of the scene is past it early on, and so a block must be, or it learns less.
  [[nodiscard]] uint32_t steps_ahead() const {
    constexpr uint32_t kPastCorrection = 5000;
    return part_of_scene_ != nullptr ? kPastCorrection : 0;
  }

  [[nodiscard]] Moment start_of(const Checkpoint* resume) const {
    const uint32_t step = resume != nullptr ? lesser(resume->position.step, timeline_.steps()) : 0;
    return step > 0 ? timeline_.at(step) : Moment{};
  }

  [[nodiscard]] double now() const { return hooks_.clock ? hooks_.clock() : clock_.seconds(); }
  [[nodiscard]] double elapsed() const { return now() - origin_; }

  [[nodiscard]] bool has_extra_loss() const { return hooks_.extra_loss.evaluate != nullptr; }

  void note(const std::string& text) const {
    if (hooks_.note) hooks_.note(text);
  }

  uint64_t dataset_key() {
    if (!dataset_key_) dataset_key_ = training_key(dataset_);
    return *dataset_key_ ^ (part_of_scene_ != nullptr ? part_of_scene_->key : 0);
  }

  void check_same_run(const Checkpoint& checkpoint) {
    require_same_settings(from_toml(checkpoint.config, "the checkpoint"), settings_);
    if (checkpoint.dataset_key != dataset_key()) {
      throw UsageError("cannot resume: the photos, cameras or points are not those of the run");
    }
    if (checkpoint.has_extra_loss && !has_extra_loss()) {
      throw UsageError("cannot resume: the run had a loss of your own, which must be given again");
    }
    if (checkpoint.position.step > timeline_.steps()) {
      throw Error("cannot resume: the checkpoint is past the end of its own run");
    }
  }

  size_t fit_budget() {
    const auto limit = lesser<size_t>(engine_.splat_limit(settings_.sh_degree), kMaxModelSplats);
    if (limit == 0) {
      throw Error(
          "out of memory: these photos leave no room for splats; raise --max-memory, or "
          "use --downscale");
    }
    const auto wanted = static_cast<size_t>(settings_.max_splats);
    // A block's model must not depend on the card that it falls to.
    if (part_of_scene_ != nullptr && part_of_scene_->total_at(wanted) > limit) {
      throw Error(fmt::format(
          "out of memory: with what surrounds it, the block has {} splats, and there is room for "
          "{}; raise --max-memory, or plan again with more blocks and a lower --max-splats",
          part_of_scene_->total_at(wanted), limit));
    }
    if (wanted > 0 && wanted <= limit) return wanted;
    if (wanted > 0) {
      note(fmt::format("Lowering the splat budget from {} to {} to fit in {}.", wanted, limit,
                       limit == kMaxModelSplats ? "a model file" : "memory"));
      settings_.max_splats = static_cast<int64_t>(limit);
    } else if (settings_.max_memory > 0) {
      note(fmt::format("The memory limit allows {} splats.", limit));
    }
    return limit;
  }

  bool has_steps_left() {
    if (position_.step == timeline_.steps() && timeline_.is_open()) {
      const double setup = position_.setup_seconds;
      // Averaging ends the run with a download and an upload.
      const double allowed = settings_.seconds - setup - 2 * snapshot_seconds_;
      timeline_.extend(elapsed() - setup, allowed, part_.seconds / greater(part_.steps, 1.0));
      part_ = {};
    }
    return position_.step < timeline_.steps();
  }

  int view_at(uint32_t step) { return order_.at(step, position_.density.epoch_origin); }

  // The engine's number for that view at the moment's resolution.
  [[nodiscard]] int at_level(int view, const Moment& moment) const {
    return coarse_level_at(settings_, moment.before) * static_cast<int>(dataset_.train.size()) +
           view;
  }

  // Names the views of the steps up to `last` and beyond, so that their photos can be decoded.
  void look_ahead(uint32_t last) {
    constexpr uint32_t kStepsAhead = 64;
    const uint32_t origin = position_.density.epoch_origin;
    if (origin != std::exchange(expected_origin_, origin)) expected_ = 0;
    expected_ = greater(expected_, position_.step);
    while (expected_ < lesser(last + kStepsAhead, timeline_.steps())) {
      ++expected_;
      engine_.expect(at_level(coming_.at(expected_, origin), timeline_.at(expected_)));
    }
  }

  Step step_at(const Moment& moment) {
    const int view = view_at(moment.step);
    const LearningRates rates = rates_at(settings_, layout_, moment.progress);
    return {.number = moment.step + steps_ahead(),
            .view = at_level(view, moment),
            .sh_degree = sh_degree_at(settings_, moment.progress),
            .rates = rates,
            .noise = static_cast<float>(policy_->noise() * rates.means),
            .observe = policy_->observes(moment),
            .nearest = nearest_[view],
            .random = random_for(settings_, Draw::steps).at(moment.step),
            .correction = corrections_.of(view),
            .free = scouting_.free.empty() ? nullptr : &scouting_.free[view],
            .idle_terms = idle_terms_at(settings_, moment)};
  }

  // Runs steps up to the next event at most, then serves that event.
  void run_chunk() {
    std::vector<Step> steps;
    Moment moment{.step = position_.step};
    bool due = false;
    std::vector<int> drawn(corrections_.is_by_photo() ? dataset_.train.size() : 0);
    while (!due && steps.size() < chunk_steps_ && moment.step < timeline_.steps()) {
      if (!drawn.empty() && drawn[view_at(moment.step + 1)]++ > 0) break;
      moment = timeline_.at(moment.step + 1);
      steps.push_back(step_at(moment));
      due = policy_->is_due(moment) || takes_snapshot(settings_, moment) ||
            corrections_.is_due(moment) || moment.step == hooks_.stop_at;
    }
    const double began = now();
    look_ahead(moment.step);
    const auto [losses, failure] = engine_.try_train(steps, hooks_.extra_loss);
    const double ended = now();
    position_.step += losses.size();
    const auto count = static_cast<double>(losses.size());
    part_.steps += count;
    part_.seconds += ended - began;
    chunk_steps_ = static_cast<size_t>(
        clamped(hooks_.chunk_seconds * count / greater(ended - began, 1e-9), 1.0, kMaxChunkSteps));

    for (size_t i = 0; i < losses.size(); ++i) {
      corrections_.learn(steps[i].view % dataset_.train.size(), losses[i].feedback,
                         timeline_.at(steps[i].number - steps_ahead()));
    }
    if (failure) {
      if (!losses.empty()) record(timeline_.at(position_.step), losses);
      if (position_.step > 0) save();
      std::rethrow_exception(failure);
    }
    if (corrections_.steer(objective_)) engine_.set_objective(objective_);
    if (policy_->is_due(moment)) {
      if (policy_->act(moment)) position_.snapshots = 0;
      position_.density_seconds += now() - ended;
    }
    if (takes_snapshot(settings_, moment)) take_snapshot();
    record(moment, losses);
  }

  void take_snapshot() {
    const double began = now();
    add_to_mean(average_, engine_.splats(), ++position_.snapshots);
    snapshot_seconds_ = now() - began;
  }

  [[nodiscard]] LogRow latest_row(const Moment& moment) const {
    return {moment.step,
            engine_.count(),
            moment.progress,
            elapsed(),
            unlogged_.loss / unlogged_.steps,
            unlogged_.psnr / unlogged_.steps};
  }

  void record(const Moment& moment, std::span<const LossValue> losses) {
    for (const LossValue& loss : losses) {
      unlogged_.steps += 1;
      unlogged_.loss += loss.total;
      unlogged_.psnr += psnr_of(loss.l2);
    }
    const LogRow row = latest_row(moment);
    if (!std::isfinite(row.loss)) {
      throw Error(fmt::format("training diverged by step {}; lower the learning rates", row.step));
    }
    if (log_.empty() || Moment{0, log_.back().progress, row.progress}.completes(kLogInterval)) {
      log_.push_back(row);
      unlogged_ = {};
    }
    if (hooks_.progress) hooks_.progress(row);
  }

  void save() {
    position_.train_seconds = saved_at_ = elapsed();
    if (!hooks_.save) return;
    hooks_.save({to_toml(settings_), dataset_key(), position_, timeline_.pace(), log_,
                 engine_.save(), position_.snapshots > 0 ? average_ : Splats(), corrections_.fits(),
                 corrections_.stages().saved(), objective_.adam_origin, has_extra_loss()});
    origin_ = now() - position_.train_seconds;
  }

  [[nodiscard]] double late_ms_per_step() const {
    if (log_.empty()) return 0;
    const LogRow& last = log_.back();
    LogRow from{.seconds = position_.setup_seconds};
    for (const LogRow& row : log_) {
      if (row.progress <= 0.9 && row.step < last.step) from = row;
    }
    return 1000 * (last.seconds - from.seconds) / static_cast<double>(last.step - from.step);
  }

  [[nodiscard]] TrainReport report(bool finished) const {
    Settings resolved = settings_;
    if (finished && resolved.seconds > 0) {
      resolved.seconds = 0;
      resolved.steps = timeline_.steps();
      resolved.pace = timeline_.pace();
    }
    std::vector<RefinedView> refined;
    for (size_t i = 0; i < corrections_.fits().size(); ++i) {
      const View& view = dataset_.train[i];
      refined.push_back(
          {view.name, corrected(view.camera, corrections_.of(i)), corrections_.fits()[i].gain});
    }
    return {.settings = resolved,
            .finished = finished,
            .steps = position_.step,
            .splats = engine_.count(),
            .train_seconds = elapsed(),
            .setup_seconds = position_.setup_seconds,
            .density_seconds = position_.density_seconds,
            .ms_per_step = late_ms_per_step(),
            .peak_device_bytes = engine_.peak_device_bytes(),
            .log = log_,
            .refined = refined,
            .stages = corrections_.stages().shared(),
            .has_extra_loss = has_extra_loss(),
            .sky = scouting_.sky};
  }

  AwakeClock clock_;
  Engine& engine_;
  const Dataset& dataset_;
  const TrainHooks& hooks_;
  const Part* part_of_scene_;
  // Moved on past whatever is not training.
  double origin_ = now() - (part_of_scene_ != nullptr ? part_of_scene_->seeding_seconds : 0);
  Settings settings_;
  Layout layout_;
  Timeline timeline_;
  ViewOrder order_;
  ViewOrder coming_ = order_;
  std::vector<float> nearest_;
  std::optional<uint64_t> dataset_key_;
  Objective objective_ = objective_of(settings_);
  Scouting scouting_;
  Corrections corrections_;
  std::unique_ptr<DensityPolicy> policy_;
  RunPosition position_;
  std::vector<LogRow> log_;
  Splats average_;

  uint32_t expected_ = 0;  // The last step whose view the engine has been told of.
  uint32_t expected_origin_ = 0;
  Tally unlogged_;
  Tally part_;  // The engine's work in the timeline's current part.
  size_t chunk_steps_ = 1;
  double saved_at_ = 0;
  double snapshot_seconds_ = 0;
};

}  // namespace

Response response_of(const Dataset& dataset, const TrainReport& report) {
  const std::vector<std::optional<RefinedView>> fitted(report.refined.begin(),
                                                       report.refined.end());
  return {dataset, fitted, report.stages};
}

void require_same_settings(const Settings& run, const Settings& resumed) {
  const auto changed = differences(run, resumed);
  if (changed.empty()) return;
  throw UsageError(
      fmt::format("cannot resume with other settings: the run has {}", fmt::join(changed, "; ")));
}

TrainReport fit(Engine& engine, const Dataset& dataset, const Settings& settings,
                const TrainHooks& hooks, Outset outset) {
  if (dataset.train.empty()) throw Error("the dataset leaves no photo to train on");
  return Trainer(engine, dataset, settings, hooks, outset).run();
}

Trained train(const Dataset& dataset, const Settings& settings, const Splats* model,
              const TrainHooks& hooks) {
  const std::unique_ptr<Engine> engine = make_engine(engine_request(settings));
  Trained trained{.report = fit(*engine, dataset, settings, hooks, {.model = model})};
  trained.splats = engine->splats();
  if (const auto views = held_out(dataset); !views.empty()) {
    trained.scores =
        evaluate(*engine, views, background_of(settings), response_of(dataset, trained.report));
  }
  return trained;
}

}  // namespace splat
