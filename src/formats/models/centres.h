// The centres of clusters, laid out to be searched in vector registers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/splats.h"

namespace splat {

class Centres {
 public:
  static constexpr uint32_t kNone = INT32_MAX;
  struct Point {
    const Vec3f* row;
    float weight;
    uint32_t cluster = kNone;  // The one that it is in.
  };
  // So many points share each load of a centre.
  static constexpr size_t kBatch = 6;
  using Batch = std::array<Point, kBatch>;
  using Choices = std::array<uint32_t, kBatch>;

  // Every processor has the narrow ones. They round differently from the widest.
  enum class Vectors : uint8_t { narrow, widest };

  // A cluster for each seed, of rows of `width` vectors.
  Centres(std::span<const Point> seeds, size_t width);

  // Whether the weighted squared error would fall if a point left its cluster for another.
  [[nodiscard]] bool gains(Point point, size_t other) const;
  // Keeps both centres at their weighted means. A cluster must not lose its last point.
  void move(Point point, size_t other);

  // The cluster, other than its own, to whose error each point would add least. For a point of no
  // weight, that is the nearest. If there is no other, it is the first.
  [[nodiscard]] Choices cheapest(const Batch& points, Vectors vectors = Vectors::widest) const;

  // One number of each of a group of clusters.
  struct alignas(64) Line {
    static constexpr size_t kSize = 16;
    std::array<float, kSize> of;
  };

 private:
  [[nodiscard]] double growth(size_t cluster, const Vec3f* row, double weight) const;
  void shift(size_t cluster, const Vec3f* row, double weight);

  size_t width_;
  std::vector<double> weights_;
  // For each group: half the centres' squared lengths, their weights, and then each component.
  std::vector<Line> lines_;
};

}  // namespace splat
