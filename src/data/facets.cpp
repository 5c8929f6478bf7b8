#include "data/facets.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "camera/image.h"

namespace splat {
namespace {

// The tangent of 50°. A pinhole view that reaches further from its axis starves its own centre.
constexpr double kWidestRay = 1.19;
// Coverage is tested at the corners of this many cells along each side of a face.
constexpr int kCells = 64;
// A view costs a training step, which a sliver does not repay.
constexpr int kFewestCells = kCells * kCells / 25;

struct Face {
  std::string_view side;
  Mat3<double> axes;
};

constexpr std::array<Face, 6> kFaces{{{"front", {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                                      {"right", {{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}},
                                      {"left", {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}}},
                                      {"up", {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}},
                                      {"down", {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}},
                                      {"back", {{-1, 0, 0}, {0, 1, 0}, {0, 0, -1}}}}};

// In cells.
struct Box {
  int left = 0, top = 0, width = 0, height = 0;
};

bool is_wide(const Lens& lens) {
  return lens.projection != Projection::kPerspective &&
         (lens.sees({kWidestRay, 0, 1}) || lens.sees({-kWidestRay, 0, 1}) ||
          lens.sees({0, kWidestRay, 1}) || lens.sees({0, -kWidestRay, 1}));
}

Box largest_covered_box(const Lens& lens, const Face& face) {
  Box best;
  // For each column, how many covered corners end at this row.
  std::array<int, kCells + 1> runs{};
  for (int y = 0; y <= kCells; ++y) {
    for (int x = 0; x <= kCells; ++x) {
      const Vec3d ray{2.0 * x / kCells - 1, 2.0 * y / kCells - 1, 1};
      runs[x] = lens.sees(ray * face.axes) ? runs[x] + 1 : 0;
      int height = kCells;
      for (int left = x; left >= 0 && runs[left] > 0; --left) {
        height = std::min(height, runs[left] - 1);
        if ((x - left) * height > best.width * best.height) {
          best = {left, y - height, x - left, height};
        }
      }
    }
  }
  return best;
}

}  // namespace

std::vector<Facet> facets_of(const Lens& lens) {
  if (!is_possible(lens)) return {};
  if (!is_wide(lens)) {
    const std::optional<Lens> pinhole = undistorted(lens);
    return pinhole ? std::vector{Facet{.pinhole = *pinhole}} : std::vector<Facet>{};
  }
  const double longest = std::max(lens.size.width, lens.size.height);
  const double focal = std::ceil(std::min(std::max(lens.fx, lens.fy), longest));
  const double cell = 2 * focal / kCells;
  std::vector<Facet> facets;
  for (const Face& face : kFaces) {
    const Box box = largest_covered_box(lens, face);
    const ImageSize size{static_cast<int>(box.width * cell), static_cast<int>(box.height * cell)};
    if (box.width * box.height < kFewestCells || !is_allowed(size)) continue;
    facets.push_back({{size, focal, focal, focal - box.left * cell, focal - box.top * cell, {}},
                      face.axes,
                      face.side});
  }
  return facets;
}

}  // namespace splat
