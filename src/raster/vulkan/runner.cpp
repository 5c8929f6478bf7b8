#include "raster/vulkan/runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.h"
#include "splat/error.h"

namespace splat::vulkan {
namespace {

// The most steps in one round trip to the device: if one recording serves them all, and if not.
constexpr size_t kPlanCapacity = 1000;
constexpr size_t kMaxRecordings = 32;
constexpr size_t kPairsPerSplat = 4;  // A first guess.

// A desktop's watchdog resets a device after as little as two seconds in one submission, and the
// screen stutters long before. So a submission aims for this time, down to one piece of a step.
constexpr double kSubmissionSeconds = 0.01;
constexpr double kMaxPiecesPerSubmission = 24;

void add_times(Profile& profile, std::span<const std::shared_ptr<Recording>> steps,
               const Adapter& adapter) {
  const auto seconds = [&](uint64_t from, uint64_t to) {
    // The clock wraps at its own width, and two stamps may be written out of order.
    const uint32_t unused_bits = 64 - adapter.tick_bits;
    const int64_t ticks = static_cast<int64_t>((to - from) << unused_bits) >> unused_bits;
    return adapter.tick_seconds * static_cast<double>(std::max<int64_t>(ticks, 0));
  };
  std::optional<uint64_t> last;
  for (const auto& step : steps) {
    for (const Recording::Span& span : step->spans()) {
      profile.stage_seconds[static_cast<size_t>(span.stage)] += seconds(span.begin, span.end);
      profile.idle_seconds += seconds(last.value_or(span.begin), span.begin);
      last = span.end;
    }
  }
}

}  // namespace

Runner::Runner(Workspace& workspace, const Store& store, Selection& options)
    : workspace_(workspace), store_(store), options_(options) {
  workspace.hold(kPlanSlot, kPlanCapacity * sizeof(Frame));
  workspace.hold(kOutcomeSlot, kPlanCapacity * sizeof(Outcome));
}

void Runner::make_room(size_t pairs) {
  const size_t most = workspace_.memory.largest_buffer() / kScratchBytesPerPair;
  pair_capacity_ = std::max(pair_capacity_, std::min(pairs, most));
}

std::shared_ptr<Recording> Runner::recording_for(const Job& job, size_t position) {
  const Recording::Manner manner{.replayed = options_.is("submission", "graph"),
                                 .timed = job.profile != nullptr,
                                 .piece_per_kernel = options_.is("submission", "per_kernel")};
  // Timed steps each need their own timestamps.
  const auto [work, taps, compares, poses] = job.recipe;
  const std::array<uint32_t, 5> key{static_cast<uint32_t>(work), taps, compares, poses,
                                    manner.timed ? static_cast<uint32_t>(position) + 1 : 0};
  if (const auto kept = workspace_.recordings.find(key); kept != workspace_.recordings.end()) {
    return kept->second;
  }
  std::shared_ptr<Recording> step = workspace_.queue.record(manner);
  step->bind(workspace_.bindings());
  record_step(*step, store_, options_, job.recipe);
  if (manner.replayed) workspace_.recordings[key] = step;
  return step;
}

std::vector<std::shared_ptr<Recording>> Runner::submit(const Job& job, size_t first, size_t count) {
  Queue& queue = workspace_.queue;
  const bool replays = options_.is("submission", "graph");
  const bool waits = !replays && !options_.is("submission", "chained");
  const double step_seconds = step_seconds_[static_cast<size_t>(job.recipe.work)];
  const double steps_together = step_seconds > 0 ? kSubmissionSeconds / step_seconds : 0;

  std::vector<std::shared_ptr<Recording>> steps;
  double pieces = 0;
  for (size_t position = 0; position < count; ++position) {
    if (job.prepare) job.prepare(first + position);
    const auto& step = steps.emplace_back(recording_for(job, position));
    const auto each = static_cast<double>(step->pieces().size());
    const double together =
        std::min(steps_together * each, replays ? kMaxPiecesPerSubmission : each);
    for (VkCommandBuffer piece : step->pieces()) {
      queue.add(step, piece);
      if (waits) queue.finish();
      if (++pieces + 1 <= together) continue;
      queue.submit();
      pieces = 0;
    }
  }
  return steps;
}

std::vector<Outcome> Runner::run(std::span<const Frame> frames, const Job& job) {
  size_t tiles = 0;
  size_t pixels = 0;
  for (const Frame& frame : frames) {
    tiles = std::max<size_t>(tiles, frame.tiles);
    pixels = std::max(pixels, static_cast<size_t>(frame.width) * frame.height);
  }
  make_room(kPairsPerSplat * store_.capacity());
  const bool one_recording = job.profile == nullptr && options_.is("submission", "graph");
  Queue& queue = workspace_.queue;

  std::vector<Outcome> done;
  while (done.size() < frames.size()) {
    hold_buffers(workspace_, store_, options_.backend(), job.recipe,
                 {pair_capacity_, tiles, pixels});
    const auto rest = frames.subspan(done.size());
    const size_t count = std::min(rest.size(), one_recording ? kPlanCapacity : kMaxRecordings);
    std::vector<Frame> plan(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(count));
    for (uint32_t i = 0; i < count; ++i) {
      plan[i].position = i;
      plan[i].pair_capacity = pair_capacity_;
      plan[i].counts_visible = job.profile != nullptr ? 1 : 0;
    }
    queue.upload<Frame>(workspace_[kPlanSlot], plan);
    queue.now().zero(workspace_[kControlSlot]);
    queue.now().zero(workspace_[kOutcomeSlot]);

    const double start = monotonic_seconds();
    auto steps = submit(job, done.size(), count);
    std::vector<Outcome> outcomes(count);
    queue.download<Outcome>(outcomes, workspace_[kOutcomeSlot]);
    const double elapsed = monotonic_seconds() - start;

    // A step with too many pairs did nothing, and nor did those after it.
    const auto stalled = std::ranges::find_if(
        outcomes, [&](const Outcome& outcome) { return outcome.pairs > pair_capacity_; });
    const size_t finished = stalled - outcomes.begin();
    done.insert(done.end(), outcomes.begin(), stalled);
    step_seconds_[static_cast<size_t>(job.recipe.work)] =
        finished == count ? elapsed / static_cast<double>(count) : 0;
    if (job.profile != nullptr) {
      add_times(*job.profile, std::span(steps).first(finished), workspace_.adapter());
    }
    if (finished < count) make_room_for_view(stalled->pairs);
  }
  return done;
}

void Runner::make_room_for_view(size_t pairs) {
  make_room(pairs + pairs / 2);
  if (pairs <= pair_capacity_) return;
  throw Error(fmt::format(
      "a view has {} pairs of a splat and a tile, and the largest buffer of {} holds {}; lower "
      "--max-splats or use --downscale",
      pairs, workspace_.adapter().device.name, pair_capacity_));
}

}  // namespace splat::vulkan
