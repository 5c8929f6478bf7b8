// nanoflann builds a tree on one thread, so the points are first cut into cells with a tree each.
#include "train/seeding/neighbours.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <nanoflann.hpp>

#include "base/parallel.h"

namespace splat {
namespace {

constexpr size_t kCellPoints = 4096;
constexpr size_t kMaxCells = 64;
constexpr std::array kAxes{&Vec3f::x, &Vec3f::y, &Vec3f::z};

// A run of the points and its bounds, with the members that nanoflann asks for.
struct Cell {
  std::span<Point> points;
  Vec3f low{}, high{};

  Cell() = default;
  explicit Cell(std::span<Point> run) : points(run), low(run[0].position), high(low) {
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
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cell>, Cell, 3>;

// nanoflann's result set, carried from one cell's tree to the next.
struct Search {
  using DistanceType = float;
  using IndexType = uint32_t;

  uint32_t self = 0;
  uint32_t cell_start = 0;
  Neighbours found;

  // NOLINTBEGIN(readability-identifier-naming)
  [[nodiscard]] bool full() const { return found.count == found.index.size(); }
  [[nodiscard]] float worstDist() const {
    return full() ? found.squared_distance.back() : std::numeric_limits<float>::max();
  }
  bool addPoint(float squared_distance, uint32_t index) {
    if (cell_start + index == self || squared_distance >= worstDist()) return true;
    if (!full()) ++found.count;
    size_t place = found.count - 1;
    for (; place > 0 && found.squared_distance[place - 1] > squared_distance; --place) {
      found.squared_distance[place] = found.squared_distance[place - 1];
      found.index[place] = found.index[place - 1];
    }
    found.squared_distance[place] = squared_distance;
    found.index[place] = cell_start + index;
    return worstDist() > 0;  // Or a heap of identical points would take quadratic time.
  }
  void sort() const {}  // It is kept sorted.
  // NOLINTEND(readability-identifier-naming)
};

std::vector<Cell> cut_into_cells(std::span<Point> points) {
  std::vector<Cell> cells{Cell(points)};
  while (cells.size() < kMaxCells && cells[0].points.size() > kCellPoints) {
    std::vector<Cell> halves(2 * cells.size());
    parallel_each(cells.size(), 1, [&](size_t i) {
      const Vec3f size = cells[i].high - cells[i].low;
      const auto axis = *std::ranges::max_element(kAxes, {}, [&](auto a) { return size.*a; });
      const std::span<Point> run = cells[i].points;
      const std::span<Point> upper = run.subspan(run.size() / 2);
      std::ranges::nth_element(run, upper.begin(), {},
                               [axis](const Point& point) { return point.position.*axis; });
      halves[2 * i] = Cell(run.first(run.size() / 2));
      halves[2 * i + 1] = Cell(upper);
    });
    cells = std::move(halves);
  }
  return cells;
}

}  // namespace

std::vector<Neighbours> find_neighbours(std::span<Point> points) {
  if (points.empty()) return {};
  const std::vector<Cell> cells = cut_into_cells(points);
  std::vector<std::unique_ptr<Tree>> trees(cells.size());
  parallel_each(cells.size(), 1, [&](size_t i) { trees[i] = std::make_unique<Tree>(3, cells[i]); });

  const auto start_of = [&](size_t cell) {
    return static_cast<uint32_t>(cells[cell].points.data() - points.data());
  };
  std::vector<Neighbours> all(points.size());
  parallel_each(cells.size(), 1, [&](size_t home) {
    parallel_each(cells[home].points.size(), kSplatGrain, [&](size_t i) {
      const Vec3f position = cells[home].points[i].position;
      const std::array query{position.x, position.y, position.z};
      Search search{.self = start_of(home) + static_cast<uint32_t>(i)};
      // The count is a power of two, so this visits each cell once: home, then its sibling.
      for (size_t turn = 0; turn < cells.size(); ++turn) {
        const size_t cell = home ^ turn;
        if (cells[cell].squared_distance(position) >= search.worstDist()) continue;
        search.cell_start = start_of(cell);
        trees[cell]->findNeighbors(search, query.data(), {});
      }
      all[search.self] = search.found;
    });
  });
  return all;
}

}  // namespace splat
