#include "mesh/drawing.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/parallel.h"

namespace splat::mesh {
namespace {

// A vertex as x·z, y·z and z, with x and y in pixels. So a face needs no clipping.
using Corner = Vec3f;

// A bit for each side of the picture that it lies beyond.
unsigned sides_beyond(Corner at, const Camera& camera) {
  return (at.x < 0 ? 1 : 0) | (at.y < 0 ? 2 : 0) |
         (at.x > static_cast<float>(camera.width) * at.z ? 4 : 0) |
         (at.y > static_cast<float>(camera.height) * at.z ? 8 : 0);
}

// Times (x, y, 1), it gives each corner's share over the depth there.
Mat3<double> shares_of(const std::array<Corner, 3>& corners) {
  const Vec3d a = corners[0].as<double>();
  const Vec3d b = corners[1].as<double>();
  const Vec3d c = corners[2].as<double>();
  const double inverse = 1 / dot(a, cross(b, c));
  return {inverse * cross(b, c), inverse * cross(c, a), inverse * cross(a, b)};
}

// The pixels along one axis whose centres the face may cover.
std::pair<int, int> extent_of(const std::array<Corner, 3>& corners, float Corner::* axis,
                              int size) {
  if (std::ranges::any_of(corners, [](Corner at) { return at.z <= 0; })) return {0, size};
  const auto [low, high] =
      std::minmax({corners[0].*axis / corners[0].z, corners[1].*axis / corners[1].z,
                   corners[2].*axis / corners[2].z});
  const auto held = [&](float at) {
    return static_cast<int>(clamped(at, 0.0F, static_cast<float>(size)));
  };
  return {held(low + 0.499F), held(high + 0.501F)};
}

}  // namespace

Photo draw(const Mesh& mesh, const Camera& camera, Vec3f background) {
  std::vector<Corner> corners(mesh.positions.size());
  parallel_each(corners.size(), kSplatGrain, [&](size_t i) {
    const auto [x, y, z] = camera.from_world(mesh.positions[i].as<double>());
    corners[i] = Vec3d{camera.fx * x + camera.cx * z, camera.fy * y + camera.cy * z, z}.as<float>();
  });
  const auto corners_of = [&](const Face& face) {
    return std::array{corners[face[0]], corners[face[1]], corners[face[2]]};
  };

  // For each pixel, the bits of its inverse depth and then the number of its face.
  std::vector<std::atomic<uint64_t>> nearest(static_cast<size_t>(camera.width) * camera.height);
  parallel_each(mesh.faces.size(), kSplatGrain, [&](size_t i) {
    const std::array own = corners_of(mesh.faces[i]);
    if ((sides_beyond(own[0], camera) & sides_beyond(own[1], camera) &
         sides_beyond(own[2], camera)) != 0)
      return;
    const auto [left, right] = extent_of(own, &Corner::x, camera.width);
    const auto [top, bottom] = extent_of(own, &Corner::y, camera.height);
    if (left >= right || top >= bottom) return;
    const Mat3<double> shares = shares_of(own);
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const auto [a, b, c] = shares * Vec3d{x + 0.5, y + 0.5, 1};
        if (!(a >= 0 && b >= 0 && c >= 0)) continue;
        const uint64_t mark =
            uint64_t{std::bit_cast<uint32_t>(static_cast<float>(a + b + c))} << 32 | i;
        std::atomic<uint64_t>& pixel = nearest[static_cast<size_t>(y) * camera.width + x];
        for (uint64_t seen = pixel; seen < mark && !pixel.compare_exchange_weak(seen, mark);) {
        }
      }
    }
  });

  const Vec3d light = normalized(Vec3d{0.4, 0.6, 1}) * camera.rotation;
  Photo picture(camera.width, camera.height, to_rgba8(background));
  parallel_each(camera.height, [&](size_t row) {
    const auto y = static_cast<int>(row);
    for (int x = 0; x < camera.width; ++x) {
      const uint64_t mark = nearest[row * camera.width + x];
      if (mark == 0) continue;
      const Face& face = mesh.faces[static_cast<uint32_t>(mark)];
      const Vec3d shares = shares_of(corners_of(face)) * Vec3d{x + 0.5, y + 0.5, 1};
      const Mat3<double> colours{mesh.colours[face[0]].as<double>(),
                                 mesh.colours[face[1]].as<double>(),
                                 mesh.colours[face[2]].as<double>()};
      const Vec3d colour = (1 / (255 * (shares.x + shares.y + shares.z))) * (shares * colours);
      const double lit = 0.25 + 0.75 * abs(dot(normalized(mesh.area_of(face).as<double>()), light));
      picture.at(x, y) = to_rgba8((lit * (0.55 * colour + Vec3d{0.45, 0.45, 0.45})).as<float>());
    }
  });
  return picture;
}

}  // namespace splat::mesh
