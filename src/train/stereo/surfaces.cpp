#include "train/stereo/surfaces.h"

#include "base/parallel.h"

namespace splat {
namespace {

// What some views say of a point.
struct Votes {
  int agree = 0;    // They see a surface there.
  int against = 0;  // They see through it, to a confirmed surface or the sky.
};

Votes votes_on(Vec3f point, std::span<const DepthView* const> views) {
  constexpr float kClearlyBefore = 0.85F;
  Votes votes;
  for (const DepthView* voter : views) {
    const DepthView& view = *voter;
    const auto seen = view.sight(point);
    if (!seen) continue;
    if (view.agrees_with(*seen)) {
      ++votes.agree;
    } else if (view.confirmed.pixels[seen->place] != 0 &&
               seen->depth < kClearlyBefore * view.depths.pixels[seen->place]) {
      ++votes.against;
    }
  }
  return votes;
}

// The view itself, those taken just before and after it, and a sample of the rest.
std::vector<const DepthView*> voters_for(size_t own, std::span<const DepthView> views) {
  constexpr size_t kAround = 8;
  const auto stride = divide_up<size_t>(views.size(), 64);
  std::vector<const DepthView*> voters;
  for (size_t i = 0; i < views.size(); ++i) {
    if (i % stride == own % stride || (i + kAround >= own && i <= own + kAround))
      voters.push_back(&views[i]);
  }
  return voters;
}

}  // namespace

std::vector<Point> surface_points(std::span<const Thumbnail> thumbnails,
                                  std::span<const DepthView> views, size_t count, Random random) {
  constexpr double kTriesForEach = 3;
  constexpr double kUnconfirmedShare = 0.2;  // The capture's rim has no other depths.
  size_t pixels = 0;
  for (const DepthView& view : views) pixels += view.depths.pixels.size();
  const double tried = kTriesForEach * static_cast<double>(count) / static_cast<double>(pixels);
  std::vector<std::vector<Point>> by_view(views.size());
  parallel_each(views.size(), [&](size_t i) {
    const DepthView& view = views[i];
    const std::vector<const DepthView*> voters = voters_for(i, views);
    for (int y = 0; y < view.depths.height; ++y) {
      for (int x = 0; x < view.depths.width; ++x) {
        const Random own = random.at(i).at(y * view.depths.width + x);
        const double chance = view.confirmed.at(x, y) != 0 ? tried : kUnconfirmedShare * tried;
        if (!view.has_surface(x, y) || own.uniform() > chance) continue;
        const Votes votes = votes_on(view.point(x, y), voters);
        // Each view that agrees offers a point there too, so fewer of those are taken.
        if (3 * votes.against < votes.agree && own.at(0).uniform() * std::sqrt(votes.agree) < 1)
          by_view[i].push_back({view.point(x, y), thumbnails[i].colour(x, y)});
      }
    }
  });
  std::vector<Point> points;
  for (const std::vector<Point>& own : by_view) points.insert(points.end(), own.begin(), own.end());
  return points;
}

}  // namespace splat
