#include "sfm/mapping/order.h"

#include <map>

namespace splat::sfm {

std::vector<uint32_t> true_sequences(std::span<const Whereabouts> whereabouts,
                                     std::span<const Link> links) {
  const size_t count = whereabouts.size();
  const std::vector<size_t> strongest = strongest_at(count, links);
  std::vector<size_t> onward(count);  // The strongest link to one of the next two.
  for (const Link& link : links) {
    const auto [a, b] = link.pair;
    if (b - a <= 2) onward[a] = std::max(onward[a], link.inliers.size());
  }
  std::map<uint32_t, int> votes;
  for (size_t i = 0; i + 1 < count; ++i) {
    if (strongest[i] > 0) votes[whereabouts[i].sequence] += 3 * onward[i] > strongest[i] ? 1 : -1;
  }
  std::vector<uint32_t> sequences(count);
  for (size_t i = 1; i < count; ++i) {
    const uint32_t given = whereabouts[i].sequence;
    const bool follows =
        given == whereabouts[i - 1].sequence && (whereabouts[i].is_video || votes[given] > 0);
    sequences[i] = sequences[i - 1] + (follows ? 0 : 1);
  }
  return sequences;
}

}  // namespace splat::sfm
