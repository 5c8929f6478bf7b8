#include "train/stereo/free_space.h"

namespace splat {
namespace {

float free_distance(const DepthView& view, int column, int row, float limit) {
  constexpr float kMargin = 0.6F;
  const int width = view.depths.width;
  const int height = view.depths.height;
  float nearest = limit;
  int doubt = 0;
  for (int y = row * height / kFreeCells; y < divide_up((row + 1) * height, kFreeCells); ++y) {
    for (int x = column * width / kFreeCells; x < divide_up((column + 1) * width, kFreeCells);
         ++x) {
      const bool is_confirmed = view.confirmed.at(x, y) != 0;
      doubt += is_confirmed ? -1 : 1;
      if (view.depths.at(x, y) == 0) return 0;
      if (view.has_surface(x, y))
        nearest = lesser(nearest, kMargin * length(view.local_point(x, y)));
    }
  }
  return doubt < 0 ? nearest : 0;
}

}  // namespace

FreeSpace free_space_of(const DepthView& view, float unit, float limit) {
  FreeSpace space{.unit = unit};
  for (int cell = 0; cell < kFreeCells * kFreeCells; ++cell) {
    const float distance = free_distance(view, cell % kFreeCells, cell / kFreeCells, limit);
    if (distance == 0) continue;
    space.levels[cell] =
        static_cast<uint8_t>(clamped(free_level(distance * distance, unit), 0.0F, 255.0F));
  }
  return space;
}

}  // namespace splat
