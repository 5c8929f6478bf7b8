#include "train/average.h"

#include "base/parallel.h"

namespace splat {

void add_to_mean(Splats& mean, Splats next, size_t count) {
  if (count == 1) {
    mean = std::move(next);
    return;
  }
  const float share = 1 / static_cast<float>(count);
  const auto mix = [share](auto& into, auto value) { into += share * (value - into); };
  const size_t bands = sh_count(mean.sh_degree);
  parallel_each(mean.size(), kSplatGrain, [&](size_t i) {
    mix(mean.means[i], next.means[i]);
    mix(mean.log_scales[i], next.log_scales[i]);
    mix(mean.opacity_logits[i], next.opacity_logits[i]);
    // A quaternion moves continuously in training, so its sign needs no aligning.
    for (const auto part : {&Quat<float>::w, &Quat<float>::x, &Quat<float>::y, &Quat<float>::z}) {
      mix(mean.rotations[i].*part, next.rotations[i].*part);
    }
    for (size_t k = i * bands; k < (i + 1) * bands; ++k) mix(mean.sh[k], next.sh[k]);
  });
}

}  // namespace splat
