#include "raster/vulkan/submitter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/clock.h"

namespace splat::vulkan {
namespace {

constexpr size_t kMaxRecordings = 32;  // In one round trip.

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

size_t Submitter::most_steps(const Job& job) const {
  const bool one_recording = job.profile == nullptr && options_.is("submission", "graph");
  return one_recording ? kPlanCapacity : kMaxRecordings;
}

std::shared_ptr<Recording> Submitter::recording_for(const Job& job, size_t position) {
  const Recording::Manner manner{.replayed = options_.is("submission", "graph"),
                                 .timed = job.profile != nullptr,
                                 .piece_per_kernel = options_.is("submission", "per_kernel")};
  // Timed steps each need their own timestamps.
  const size_t key =
      keys_.try_emplace({job.recipe, manner.timed ? position + 1 : 0}, keys_.size()).first->second;
  if (const auto kept = workspace_.recordings.find(key); kept != workspace_.recordings.end()) {
    return kept->second;
  }
  std::shared_ptr<Recording> step = workspace_.queue.record(manner);
  step->bind(workspace_.bindings());
  const std::vector<Launch> launches = list_launches(store_, options_, job.recipe);
  record_step(*step, launches);
  for (const Launch& launch : launches) launched_.insert(launch.kernel);
  if (manner.replayed) workspace_.recordings[key] = step;
  return step;
}

std::set<std::string> Submitter::kernels_launched() const {
  std::set<std::string> names;
  for (const auto& [shader, constants] : launched_)
    names.insert(fmt::format("{} {}", shader, constants));
  return names;
}

std::vector<Totals> Submitter::run(const Job& job, size_t count,
                                   const std::function<void(size_t)>& before,
                                   size_t pair_capacity) {
  const double start = monotonic_seconds();
  Queue& queue = workspace_.queue;
  const bool replays = options_.is("submission", "graph");
  const bool waits = !replays && !options_.is("submission", "chained");
  double& step_seconds = step_seconds_[job.recipe];
  const double steps_together = step_seconds > 0 ? kSubmissionSeconds / step_seconds : 0;

  std::vector<std::shared_ptr<Recording>> steps;
  double pieces = 0;
  for (size_t position = 0; position < count; ++position) {
    if (!has_photos(position, [&] { before(position); })) break;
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

  count = steps.size();
  std::vector<Totals> totals(count);
  queue.download<Totals>(totals, workspace_[kOutcomeSlot]);
  const auto stalls = [&](const Totals& step) { return step.pairs > pair_capacity; };
  const size_t finished = std::ranges::find_if(totals, stalls) - totals.begin();
  step_seconds = finished == count ? (monotonic_seconds() - start) / static_cast<double>(count) : 0;
  if (job.profile != nullptr) {
    add_times(*job.profile, std::span(steps).first(finished), workspace_.adapter());
  }
  return totals;
}

}  // namespace splat::vulkan
