// Choosing a few rows to stand for many. The result does not depend on the number of threads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/models/vector_rows.h"

namespace splat {

struct Palette {
  std::vector<Vec3f> entries;    // One row after another.
  std::vector<uint32_t> labels;  // The entry for each row that was given.
};

// Weighted k-means, with a positive weight for each row. Gives at most `most` entries.
Palette make_palette(const VectorRows& rows, std::span<const float> weights, size_t most);

}  // namespace splat
