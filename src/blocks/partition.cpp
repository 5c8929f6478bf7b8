#include "blocks/partition.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "data/downscale.h"
#include "math/median.h"

namespace splat::blocks {
namespace {

struct Mass {
  Place place;
  double weight;
};

// A few far splats must not decide which side is the longer.
double width_along(std::span<const Mass> masses, size_t axis) {
  const auto along = [&](const Mass& mass) { return mass.place[axis]; };
  return quantile_of(masses, 0.95, along) - quantile_of(masses, 0.05, along);
}

// NOLINTNEXTLINE(misc-no-recursion): the count halves.
void cut(const Cell& cell, size_t count, std::span<Mass> masses, std::vector<Cell>& cells) {
  if (count == 1) return cells.push_back(cell);
  if (masses.size() < count) throw UsageError("the scene is too small for so many blocks");
  const size_t axis = width_along(masses, 0) >= width_along(masses, 1) ? 0 : 1;
  std::ranges::stable_sort(masses, {}, [&](const Mass& mass) { return mass.place[axis]; });
  const size_t lower = count / 2;
  double left = 0;
  for (const Mass& mass : masses) left += mass.weight;
  left *= static_cast<double>(lower) / static_cast<double>(count);
  size_t border = 0;
  while (left > 0 && border + 1 < masses.size()) left -= masses[border++].weight;
  Cell below = cell;
  Cell above = cell;
  below.high[axis] = above.low[axis] = masses[border].place[axis];
  cut(below, lower, masses.first(border), cells);
  cut(above, count - lower, masses.subspan(border), cells);
}

// Evenly chosen, and of weight 1 in all.
void add_masses(std::span<const Place> places, std::vector<Mass>& masses) {
  constexpr size_t kMost = 500'000;
  const size_t count = lesser(places.size(), kMost);
  for (size_t i = 0; i < count; ++i)
    masses.push_back({places[i * places.size() / count], 1 / static_cast<double>(count)});
}

// How many of a block's views show each patch of its cell.
class Witnesses {
 public:
  // A patch is wider than the gaps in a view's grid of pixels.
  Witnesses(const Cell& cell, double depth) : cell_(cell), side_(depth / 10) {}

  void add(std::span<const Place> pixels) {
    std::set<Place> shown;
    for (const Place place : pixels) shown.insert(patch_of(place));
    for (const Place patch : shown) ++counts_[patch];
  }

  // Whether more than a sliver of this view shows what too few of them do, as at a survey's rim.
  [[nodiscard]] bool lack(std::span<const Place> pixels) const {
    constexpr int kEnough = 3;
    constexpr double kSliver = 0.02;
    const auto needed = std::ranges::count_if(pixels, [&](Place place) {
      const auto found = counts_.find(patch_of(place));
      return cell_.holds(place) && (found == counts_.end() ? 0 : found->second) < kEnough;
    });
    return static_cast<double>(needed) > kSliver * static_cast<double>(pixels.size());
  }

 private:
  [[nodiscard]] Place patch_of(Place place) const {
    return {std::floor(place[0] / side_), std::floor(place[1] / side_)};
  }

  Cell cell_;
  double side_;
  std::map<Place, int> counts_;
};

}  // namespace

Coverage coverage_of(Engine& engine, const Splats& coarse, SkyMark sky,
                     std::span<const Camera> cameras, const World& world,
                     const std::function<void()>& poll) {
  constexpr int kRenderSide = 256;
  constexpr int kSamplesAcross = 24;
  const Cell ground{{world.axes().x, world.axes().z}};
  Coverage coverage{ground.axes};
  for (const Vec3f mean : coarse.means) {
    if (!sky.holds(mean)) coverage.splats.push_back(ground.place_of(mean.as<double>()));
  }
  std::vector<double> depths;
  for (const Camera& full : cameras) {
    poll();
    const int factor = divide_up(greater(full.width, full.height), kRenderSide);
    const Camera camera = downscale(full, lesser(factor, lesser(full.width, full.height)));
    const DepthMap map = engine.render_depth(camera);
    const int step = divide_up(greater(camera.width, camera.height), kSamplesAcross);
    std::vector<Place>& places = coverage.pixels.emplace_back();
    std::vector<double> own;
    for (int y = (camera.height - 1) % step / 2; y < camera.height; y += step) {
      for (int x = (camera.width - 1) % step / 2; x < camera.width; x += step) {
        const Vec3d ray = camera.ray_through(x, y);
        const double depth = map.depth.at(x, y);
        const Vec3d point = camera.position() + depth * (ray * camera.rotation);
        if (map.alpha.at(x, y) < 0.5F || sky.holds(point.as<float>())) continue;
        places.push_back(ground.place_of(point));
        own.push_back(depth);
      }
    }
    if (!own.empty()) depths.push_back(median_of(own));
  }
  coverage.depth = median_of(depths);
  return coverage;
}

std::vector<Cell> cut_into(size_t count, const Coverage& coverage) {
  // Every block has the same budget, which should follow the detail, and the same steps, which
  // should follow the pixels.
  std::vector<Place> pixels;
  for (const auto& places : coverage.pixels)
    pixels.insert(pixels.end(), places.begin(), places.end());
  std::vector<Mass> masses;
  add_masses(coverage.splats, masses);
  add_masses(pixels, masses);
  std::vector<Cell> cells;
  cut({coverage.axes}, count, masses, cells);
  return cells;
}

double margin_for(const Coverage& coverage, size_t splats) {
  constexpr double kInDepths = 0.15;
  constexpr double kInSpacings = 5;  // Few splats are large ones, and they must fit in the band.
  std::vector<Mass> masses;
  add_masses(coverage.splats, masses);
  const double area = width_along(masses, 0) * width_along(masses, 1);
  return greater(kInDepths * coverage.depth,
                 kInSpacings * std::sqrt(area / static_cast<double>(splats)));
}

std::vector<Block> with_views(std::span<const Cell> cells, double margin,
                              const Coverage& coverage) {
  constexpr double kFairShare = 0.25;
  constexpr size_t kFewestViews = 8;
  const size_t views = coverage.pixels.size();
  std::vector<std::vector<float>> shares(cells.size(), std::vector<float>(views));
  parallel_each(cells.size(), [&](size_t block) {
    const Cell wide = cells[block].widened(margin);
    for (size_t view = 0; view < views; ++view) {
      const std::vector<Place>& places = coverage.pixels[view];
      const auto inside =
          std::ranges::count_if(places, [&](Place place) { return wide.holds(place); });
      shares[block][view] =
          static_cast<float>(inside) / static_cast<float>(greater<size_t>(places.size(), 1));
    }
  });
  // A view that shows many blocks alike joins those that it shows about as much as any.
  std::vector<float> largest(views);
  for (const auto& of_block : shares) {
    for (size_t view = 0; view < views; ++view)
      largest[view] = greater(largest[view], of_block[view]);
  }
  std::vector<Block> blocks;
  for (size_t block = 0; block < cells.size(); ++block) {
    const std::vector<float>& share = shares[block];
    std::vector<size_t> best(views);
    std::iota(best.begin(), best.end(), 0);
    std::ranges::stable_sort(best, std::greater(), [&](size_t view) { return share[view]; });
    std::vector<size_t> joined;
    Witnesses witnesses(cells[block], coverage.depth);
    for (const size_t view : best) {
      if (share[view] == 0) break;
      const bool is_fair = share[view] >= lesser<double>(kFairShare, largest[view] / 2);
      if (!is_fair && joined.size() >= kFewestViews && !witnesses.lack(coverage.pixels[view]))
        continue;
      joined.push_back(view);
      witnesses.add(coverage.pixels[view]);
    }
    if (joined.empty()) throw usage_error("no photo shows block {}; ask for fewer blocks", block);
    std::ranges::sort(joined);
    blocks.push_back({cells[block], std::move(joined)});
  }
  return blocks;
}

}  // namespace splat::blocks
