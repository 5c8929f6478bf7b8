#include "sfm/mapping/turning.h"

#include "base/parallel.h"
#include "base/ranges.h"
#include "math/median.h"

namespace splat::sfm {
namespace {

// The logarithm of a factor on the focal length, and the share by which the first radial term then
// moves the middle of the picture's shorter edge.
Optic changed(Optic optic, const Vector2d& change) {
  if (optic.projection == Projection::kEquirectangular) return optic;
  if (!optic.is_focal_known) optic.terms[kFocal] *= std::exp(change[0]);
  optic.terms[kK1] = change[1] * square(2 * optic.focal() / optic.side());
  return optic;
}

std::vector<RayPair> rays_by(const Optic& a, const Optic& b, const Evidence& evidence,
                             const Link& link) {
  return mapped(link.inliers,
                [&](Match match) { return rays_of(evidence, link.pair, match, a, b); });
}

// How much wider b's rays fan out than a's, which no rotation changes.
double magnification(std::span<const RayPair> rays) {
  std::vector<double> ratios;
  for (size_t i = 1; i < rays.size(); ++i) {
    const double in_a = (rays[i].a - rays[i - 1].a).norm();
    if (in_a > 0) ratios.push_back((rays[i].b - rays[i - 1].b).norm() / in_a);
  }
  return median_of(ratios);
}

enum class Zoom : uint8_t { held, free };

double parallax_under(const Vector2d& change, Zoom zoom, const Evidence& evidence,
                      const Model& model, const Link& link) {
  const Optic a = changed(model.optic(link.pair.a), change);
  Optic b = changed(model.optic(link.pair.b), change);
  for (int step = 0; step < 3 && zoom == Zoom::free; ++step)
    b.terms[kFocal] *= magnification(rays_by(a, b, evidence, link));
  return parallax_of(rays_by(a, b, evidence, link), link.relative.b_from_a.rotation) /
         std::max(a.grain_angle(), b.grain_angle());
}

// Whether some change of the lenses leaves most of the links no parallax.
bool fit_turns(std::span<const Link> links, Zoom zoom, const Evidence& evidence,
               const Model& model) {
  std::vector<Vector2d> changes;
  for (int i = -6; i <= 6; ++i) changes.emplace_back(0.2 * i, 0);
  for (int round = 0; round < 10; ++round) {
    std::vector<double> parallaxes(changes.size());
    parallel_each(changes.size(), [&](size_t i) {
      parallaxes[i] = median_of(links, [&](const Link& link) {
        return parallax_under(changes[i], zoom, evidence, model, link);
      });
    });
    const auto least = std::ranges::min_element(parallaxes);
    if (*least < 0.6 * kNoParallax) return true;
    const Vector2d best = changes[least - parallaxes.begin()];
    const double step = 0.1 * std::pow(0.75, round);
    changes.clear();
    for (const double x : {-step, 0.0, step}) {
      for (const double y : {-step, 0.0, step}) changes.emplace_back(best + Vector2d(x, 0.2 * y));
    }
  }
  return false;
}

// Each link then has focal lengths of its own. So much freedom would also fit a flight over flat
// ground, so the picture must clearly have grown or shrunk.
bool is_mere_zoom(const Link& link, const Evidence& evidence, const Model& model) {
  const Optic& b = model.optic(link.pair.b);
  const double growth = magnification(rays_by(model.optic(link.pair.a), b, evidence, link));
  return b.projection == Projection::kPerspective && std::abs(std::log(growth)) > 0.1 &&
         fit_turns({&link, 1}, Zoom::free, evidence, model);
}

// Spread over the tenth of all inliers that lie in the links with most parallax. False links have
// much parallax, but few inliers.
std::vector<Link> widest_links(std::span<const Link> links) {
  constexpr size_t kCount = 11;
  std::vector<uint32_t> order = strongest_first(links);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return links[i].parallax; });
  size_t all = 0;
  for (const Link& link : links) all += link.inliers.size();
  std::vector<Link> widest;
  size_t passed = 0;
  for (const uint32_t i : order) {
    passed += links[i].inliers.size();
    while (widest.size() < kCount && 10 * kCount * passed > widest.size() * all) {
      widest.push_back(links[i]);
      widest.back().inliers = spread_sample(links[i].inliers, 32);
    }
  }
  return widest;
}

}  // namespace

bool has_only_turned(const Evidence& evidence, const Model& model, std::span<const Link> links) {
  const std::vector<Link> widest = widest_links(links);
  if (median_of(widest, &Link::parallax) < kNoParallax) return true;
  const auto is_zoom = [&](const Link& link) { return is_mere_zoom(link, evidence, model); };
  return fit_turns(widest, Zoom::held, evidence, model) ||
         2 * std::ranges::count_if(widest, is_zoom) > std::ssize(widest);
}

}  // namespace splat::sfm
