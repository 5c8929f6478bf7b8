#include "train/sky/free_space.h"

namespace splat {
namespace {

bool is_all_sky(const Mask& sky, int column, int row) {
  const auto first = [](int cell, int size) { return cell * size / kFreeCells; };
  const auto end = [](int cell, int size) { return divide_up((cell + 1) * size, kFreeCells); };
  for (int y = first(row, sky.height); y < end(row, sky.height); ++y) {
    for (int x = first(column, sky.width); x < end(column, sky.width); ++x) {
      if (sky.at(x, y) == 0) return false;
    }
  }
  return true;
}

}  // namespace

FreeSpace free_space_of(const Mask& sky, float reach) {
  FreeSpace space{.reach = reach};
  for (int row = 0; row < kFreeCells; ++row) {
    for (int column = 0; column < kFreeCells; ++column) {
      if (is_all_sky(sky, column, row)) space.rows[row] |= bit(column);
    }
  }
  return space;
}

}  // namespace splat
