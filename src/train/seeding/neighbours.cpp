// nanoflann builds a tree on one thread, so the points are first cut into buckets with a tree each.
#include "train/seeding/neighbours.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <nanoflann.hpp>

#include "base/parallel.h"

namespace splat {
namespace {

constexpr size_t kBucketPoints = 4096;
constexpr size_t kMaxBuckets = 64;
constexpr std::array kAxes{&Vec3f::x, &Vec3f::y, &Vec3f::z};

// A run of the points and its bounds, with the members that nanoflann asks for.
struct Bucket {
  std::span<Point> points;
  Vec3f low{}, high{};

  Bucket() = default;
  explicit Bucket(std::span<Point> run) : points(run), low(run[0].position), high(low) {
    for (const Point& point : points) {
      for (const auto axis : kAxes) {
        low.*axis = lesser(low.*axis, point.position.*axis);
        high.*axis = greater(high.*axis, point.position.*axis);
      }
    }
  }

  [[nodiscard]] float squared_distance(Vec3f to) const {
    Vec3f gap{};
    for (const auto axis : kAxes) gap.*axis = to.*axis - clamped(to.*axis, low.*axis, high.*axis);
    return dot(gap, gap);
  }

  [[nodiscard]] size_t kdtree_get_point_count() const { return points.size(); }
  [[nodiscard]] float kdtree_get_pt(size_t i, size_t axis) const {
    return points[i].position.*kAxes[axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Bucket>, Bucket, 3>;

// nanoflann's result set, carried from one bucket's tree to the next.
struct Search {
  using DistanceType = float;
  using IndexType = uint32_t;

  uint32_t self = 0;
  uint32_t bucket_start = 0;
  Neighbours found;

  // NOLINTBEGIN(readability-identifier-naming)
  [[nodiscard]] bool full() const { return found.count == found.index.size(); }
  [[nodiscard]] float worstDist() const {
    return full() ? found.squared_distance.back() : std::numeric_limits<float>::max();
  }
  bool addPoint(float squared_distance, uint32_t index) {
    if (bucket_start + index == self || squared_distance >= worstDist()) return true;
    if (!full()) ++found.count;
    size_t place = found.count - 1;
    for (; place > 0 && found.squared_distance[place - 1] > squared_distance; --place) {
      found.squared_distance[place] = found.squared_distance[place - 1];
      found.index[place] = found.index[place - 1];
    }
    found.squared_distance[place] = squared_distance;
    found.index[place] = bucket_start + index;
    return worstDist() > 0;  // Or a heap of identical points would take quadratic time.
  }
  void sort() const {}  // It is kept sorted.
  // NOLINTEND(readability-identifier-naming)
};

std::vector<Bucket> cut_into_buckets(std::span<Point> points) {
  std::vector<Bucket> buckets{Bucket(points)};
  while (buckets.size() < kMaxBuckets && buckets[0].points.size() > kBucketPoints) {
    std::vector<Bucket> halves(2 * buckets.size());
    parallel_each(buckets.size(), 1, [&](size_t i) {
      const Vec3f size = buckets[i].high - buckets[i].low;
      const auto axis = *std::ranges::max_element(kAxes, {}, [&](auto a) { return size.*a; });
      const std::span<Point> run = buckets[i].points;
      const std::span<Point> upper = run.subspan(run.size() / 2);
      std::ranges::nth_element(run, upper.begin(), {},
                               [axis](const Point& point) { return point.position.*axis; });
      halves[2 * i] = Bucket(run.first(run.size() / 2));
      halves[2 * i + 1] = Bucket(upper);
    });
    buckets = std::move(halves);
  }
  return buckets;
}

}  // namespace

std::vector<Neighbours> find_neighbours(std::span<Point> points) {
  if (points.empty()) return {};
  const std::vector<Bucket> buckets = cut_into_buckets(points);
  std::vector<std::unique_ptr<Tree>> trees(buckets.size());
  parallel_each(buckets.size(), 1,
                [&](size_t i) { trees[i] = std::make_unique<Tree>(3, buckets[i]); });

  const auto start_of = [&](size_t bucket) {
    return static_cast<uint32_t>(buckets[bucket].points.data() - points.data());
  };
  std::vector<Neighbours> all(points.size());
  parallel_each(buckets.size(), 1, [&](size_t home) {
    parallel_each(buckets[home].points.size(), kSplatGrain, [&](size_t i) {
      const Vec3f position = buckets[home].points[i].position;
      const std::array query{position.x, position.y, position.z};
      Search search{.self = start_of(home) + static_cast<uint32_t>(i)};
      // The count is a power of two, so this visits each bucket once: home, then its sibling.
      for (size_t turn = 0; turn < buckets.size(); ++turn) {
        const size_t bucket = home ^ turn;
        if (buckets[bucket].squared_distance(position) >= search.worstDist()) continue;
        search.bucket_start = start_of(bucket);
        trees[bucket]->findNeighbors(search, query.data(), {});
      }
      all[search.self] = search.found;
    });
  });
  return all;
}

}  // namespace splat
