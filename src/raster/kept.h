// What a GPU's store keeps for a splat. It starts with the least, and keeps more once that is
// needed.
#pragma once

#include <cstdint>

#include "model/splats.h"
#include "raster/step_order.h"

namespace splat {

// Each includes those before, and what is not kept is zero.
enum class Kept : uint8_t {
  parameters,
  core_moments,  // And statistics. This is enough for BandMoments::shared.
  band_moments,
};

inline Kept kept_for(const Recipe& recipe) {
  if (recipe.work != Work::update) return Kept::parameters;
  return recipe.shares_moments ? Kept::core_moments : Kept::band_moments;
}

inline Kept kept_for(const TrainingState& state) {
  const size_t coefficients = sh_count(state.splats.sh_degree);
  for (size_t first = 0; first < state.splats.sh.size(); first += coefficients) {
    for (size_t k = first + 1; k < first + coefficients; ++k) {
      if (state.first_moments.sh[k] != Vec3f{} || state.second_moments.sh[k] != Vec3f{})
        return Kept::band_moments;
    }
  }
  return Kept::core_moments;
}

}  // namespace splat
