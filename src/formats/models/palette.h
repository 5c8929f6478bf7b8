// Choosing a few values to stand for many. The results do not depend on the number of threads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace splat {

// Up to 256 numbers, spaced for the least squared error. Few distinct values are kept exactly.
class Codebook {
 public:
  Codebook(std::vector<float> values, size_t most);

  [[nodiscard]] const std::vector<float>& levels() const { return levels_; }  // Ascending.
  [[nodiscard]] uint8_t nearest(float value) const;

 private:
  std::vector<float> levels_;
  std::vector<float> midpoints_;
};

struct Palette {
  std::vector<float> entries;    // One vector after another.
  std::vector<uint32_t> labels;  // The entry for each vector that was given.
};

// Weighted k-means over vectors that lie one after another, with a positive weight for each. Gives
// at most `most` entries.
Palette make_palette(std::span<const float> vectors, std::span<const float> weights, size_t most);

}  // namespace splat
