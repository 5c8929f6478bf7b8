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

std::unique_ptr<Lane> make_lane(int card, const Weights& weights);

}  // namespace splat::sfm::sift
