// SIFT on a CUDA card. No CUDA type appears here.
#pragma once

#include <memory>

#include "sfm/features/sift.h"

namespace splat::sfm::sift {

// A stream, with memory for one picture. Any thread may use it, but one at a time.
class Lane {
 public:
  virtual ~Lane() = default;

  // Fills `found` from its start, the best first, and returns the part that it filled.
  virtual std::span<const Feature> extract(const Photo& photo, const Blurs& blurs,
                                           std::span<Feature> found) = 0;
};

// What a lane takes of the card's memory, for such a picture and `count` features.
size_t lane_bytes(Layout layout, size_t count);

// As many of `most` as fit in `max_bytes` and in what is free, if each takes `bytes_each`. At least
// one.
std::vector<std::unique_ptr<Lane>> make_lanes(int card, const Weights& weights, size_t most,
                                              size_t bytes_each, size_t max_bytes);

}  // namespace splat::sfm::sift
