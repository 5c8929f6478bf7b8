#include "bench/replay.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/clock.h"

namespace splat::bench {
namespace {

size_t whole_passes(size_t steps, size_t views) { return divide_up(steps, views) * views; }

}  // namespace

std::vector<View> replay_views(std::span<const View> views) {
  std::vector<View> picked(std::min(views.size(), kWarmUpSteps));
  for (size_t i = 0; i < picked.size(); ++i) picked[i] = views[i * views.size() / picked.size()];
  return picked;
}

std::unique_ptr<Engine> load_engine(const EngineRequest& request, const Objective& objective,
                                    const Splats& splats, std::span<const View> views) {
  std::unique_ptr<Engine> engine = make_engine(request);
  engine->set_objective(objective);
  engine->set_views(views);
  engine->set_splats(splats);
  return engine;
}

Replay::Replay(std::unique_ptr<Engine> engine, const Workload& workload, double added_percent)
    : engine_(std::move(engine)),
      poll_(workload.poll),
      sh_degree_(workload.splats.sh_degree),
      random_{static_cast<uint64_t>(workload.seed)},
      least_(whole_passes(kTimedSteps, workload.views.size())),
      first_(least_),
      work_factor_(1 + added_percent / 100) {
  for (const View& view : workload.views) cameras_.push_back(view.camera);

  // What happens only once (loading code, growing buffers, recording a long batch) would inflate
  // the first repeat, and sigma with it. A long batch is rehearsed only where it is quick, which
  // is also where such costs would show.
  seconds_for(kWarmUpSteps);
  const double seconds_per_step = seconds_for(kWarmUpSteps) / kWarmUpSteps;
  if (seconds_per_step * kTimedSteps < kTimedSeconds) {
    // One batch then fills a repeat, with little to spare.
    const double batches = std::max(1.01 * kTimedSeconds / seconds_for(least_), 1.0);
    first_ = whole_passes(std::lround(static_cast<double>(least_) * batches), cameras_.size());
  }
}

std::vector<Step> Replay::next_steps(size_t count) {
  std::vector<Step> steps(count);
  for (Step& step : steps) {
    step.view = static_cast<int>(steps_taken_ % cameras_.size());
    step.number = ++steps_taken_;
    step.sh_degree = sh_degree_;
    step.random = random_.at(step.number);
  }
  return steps;
}

double Replay::seconds_for(size_t count) {
  const std::vector<Step> steps = next_steps(count);
  // The host gains nothing from a batch, and can take minutes over one.
  const size_t batch = poll_ && !is_gpu(engine_->kind()) ? 1 : count;
  double seconds = 0;
  for (size_t first = 0; first < count; first += batch) {
    if (poll_) poll_();
    const double start = monotonic_seconds();
    engine_->train(std::span(steps).subspan(first, batch));
    seconds += monotonic_seconds() - start;
  }
  return seconds;
}

double Replay::repeat() {
  seconds_for(kWarmUpSteps);
  double seconds = 0;
  size_t steps = 0;
  for (size_t batch = first_; seconds < kTimedSeconds; batch = least_) {
    seconds += seconds_for(std::lround(static_cast<double>(batch) * work_factor_));
    steps += batch;
  }
  return 1000 * seconds / static_cast<double>(steps);
}

Timer Replay::timer() {
  return [this] { return repeat(); };
}

Timer fresh_timer(std::function<Replay()> make) {
  return [make = std::move(make)] { return make().repeat(); };
}

Breakdown Replay::breakdown() {
  const size_t count = whole_passes(kWarmUpSteps, cameras_.size());
  engine_->profile(next_steps(count));  // Warms up the clocks' own set-up.
  const Profile profile = engine_->profile(next_steps(3 * count));

  const auto steps = static_cast<double>(profile.steps);
  Breakdown result;
  double busy_seconds = 0;
  for (size_t stage = 0; stage < kStageNames.size(); ++stage) {
    result.stage_ms.at(stage) = 1000 * profile.stage_seconds.at(stage) / steps;
    busy_seconds += profile.stage_seconds.at(stage);
  }
  result.sync_ms = 1000 * profile.idle_seconds / steps;
  result.busy_percent = share_percent(busy_seconds, profile.idle_seconds);
  result.visible = static_cast<double>(profile.visible) / steps;
  result.pairs = static_cast<double>(profile.pairs) / steps;
  return result;
}

double Replay::renders_per_second(Vec3f background) {
  engine_->render_unread(cameras_, background);
  const double start = monotonic_seconds();
  double seconds = 0;
  size_t renders = 0;
  while (seconds < kTimedSeconds / 2) {
    engine_->render_unread(cameras_, background);
    renders += cameras_.size();
    seconds = monotonic_seconds() - start;
  }
  return static_cast<double>(renders) / seconds;
}

}  // namespace splat::bench
