// How alike two pictures look, hundreds of times more cheaply than by counting matches.
#pragma once

#include <span>

#include "sfm/matching/cpu/kernels.h"

namespace splat::sfm {

// Larger values are more alike. They are the same from either side.
class Likeness {
 public:
  Likeness(std::span<const Features> features, const Tick& tick);

  // With each picture from `first` on.
  [[nodiscard]] std::vector<uint16_t> to_all(uint32_t picture, uint32_t first = 0) const;
  // In a time that does not depend on how many pictures there are.
  [[nodiscard]] std::vector<uint16_t> to_some(uint32_t picture,
                                              std::span<const uint32_t> others) const;

 private:
  [[nodiscard]] uint16_t score(uint32_t a, uint32_t b, uint32_t votes) const;

  // The same signatures twice, each list in order of key.
  std::vector<std::vector<Signature>> of_word_;     // By picture.
  std::vector<std::vector<Signature>> of_picture_;  // By word.
};

}  // namespace splat::sfm
