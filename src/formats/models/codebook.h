#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "formats/models/vector_rows.h"

namespace splat {

// Up to 256 numbers to stand for all those in some rows, spaced for the least squared error. Few
// distinct values are kept exactly, except that in a large model three within 0.05% become two.
class Codebook {
 public:
  Codebook() = default;
  // Takes a positive weight for each row, or none if they count alike.
  Codebook(const VectorRows& rows, std::span<const float> weights, size_t most);

  [[nodiscard]] const std::vector<float>& levels() const { return levels_; }  // Ascending.

  [[nodiscard]] uint8_t nearest(float value) const {
    // A binary search with no branch to mispredict.
    size_t level = 0;
#pragma GCC unroll 8
    for (size_t step = kMostLevels / 2; step > 0; step /= 2) {
      level += step * static_cast<size_t>(midpoints_[level + step - 1] < value);
    }
    return level;
  }

 private:
  static constexpr size_t kMostLevels = 256;

  std::vector<float> levels_;
  std::array<float, kMostLevels - 1> midpoints_{};  // Infinite after the last level.
};

}  // namespace splat
