#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "data/dataset.h"

namespace splat {

// Up to three nearest other points, nearest first.
struct Neighbours {
  uint32_t count = 0;
  std::array<uint32_t, 3> index{};
  std::array<float, 3> squared_distance{};
};

// Exact, and the same on any number of threads. Reorders `points`; indices are into the new order.
std::vector<Neighbours> find_neighbours(std::span<Point> points);

}  // namespace splat
