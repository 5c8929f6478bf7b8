#include "scene/tour.h"

#include <algorithm>

#include "math/median.h"
#include "scene/camera_path.h"
#include "scene/open_space.h"

namespace splat {
namespace {

// Against the flight around it, as one capture may have wide places and narrow ones.
bool is_poor(std::span<const Glance> glances, size_t i) {
  const size_t reach = glances.size() / 4;
  const size_t first = clamped(i, reach, glances.size() - reach) - reach;
  const std::span<const Glance> around = glances.subspan(first, 2 * reach);
  const Glance& glance = glances[i];
  const double covered = median_of(around, &Glance::covered);
  if (getenv("DBG"))
    fprintf(stderr, "G %zu %.2f %.2f %.2f\n", i, glance.covered,
            glance.clear / median_of(around, &Glance::clear),
            glance.depth / median_of(around, &Glance::depth));
  // An object on its own covers more of one picture than of the next.
  return glance.covered < (covered > 0.98 ? 0.95 : 0.4) * covered ||
         glance.clear < 0.3 * median_of(around, &Glance::clear) ||
         glance.depth < 0.5 * median_of(around, &Glance::depth);
}

// Of the steps between the samples, those that are flown.
std::vector<size_t> good_steps(const std::vector<bool>& is_good, size_t shortest) {
  std::vector<size_t> steps;
  size_t run = 0;
  for (size_t i = 0; i < is_good.size(); ++i) {
    if (is_good[i] && i + 1 < is_good.size() && is_good[i + 1]) {
      steps.push_back(i);
      ++run;
    } else {
      if (run < shortest) steps.resize(steps.size() - run);
      run = 0;
    }
  }
  return steps;
}

}  // namespace

Tour tour_of(std::span<const View> stops, int frames, Engine& engine) {
  constexpr double kSlack = 0.4;
  const Flight flight = flight_through(stops);
  const auto samples = clamped<size_t>(3 * frames, 120, 900);
  const auto share_at = [&](double sample) { return sample / static_cast<double>(samples - 1); };
  std::vector<Glance> glances;
  OpenSpace space(stops, engine);
  std::vector<bool> is_good;
  for (size_t i = 0; i < samples; ++i) {
    const Camera camera = flight(share_at(static_cast<double>(i)));
    glances.push_back(glance_from(engine, camera));
    is_good.push_back(space.holds(camera.position(), kSlack));
    if (getenv("DBG") && !is_good.back()) fprintf(stderr, "U %zu\n", i);
  }
  for (size_t i = 0; i < samples; ++i) is_good[i] = is_good[i] && !is_poor(glances, i);
  // A flash of a few frames between two cuts is worse than none.
  std::vector<size_t> steps = good_steps(is_good, samples / 40);
  if (4 * steps.size() < samples) steps = good_steps(is_good, 1);
  if (steps.empty())
    throw Error("no way between the cameras is known to be clear; choose some with --through");

  const auto with_cuts = [&](double share) {
    const double along = share * static_cast<double>(steps.size());
    const size_t step = lesser(static_cast<size_t>(along), steps.size() - 1);
    return flight(share_at(static_cast<double>(steps[step] - step) + along));
  };
  Tour tour{views_along(with_cuts, frames)};
  tour.cuts = (steps.front() > 0 ? 1 : 0) + (steps.back() + 2 < samples ? 1 : 0);
  for (size_t i = 1; i < steps.size(); ++i) tour.cuts += steps[i] > steps[i - 1] + 1 ? 1 : 0;
  return tour;
}

}  // namespace splat
