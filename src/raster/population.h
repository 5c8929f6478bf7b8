// The primitives from which density policies are composed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "math/density.h"
#include "math/operations.h"

namespace splat {

// One float for each splat, on the engine's device. An edit or a reordering outdates it, and it
// must not outlive its engine. The null array is all zeros.
using Array = std::shared_ptr<float>;

// An array, or one number for every splat.
struct Operand {
  Array array;
  float constant = 0;
};

// See Fate and Family. `share` counts the extra copies.
struct Edit {
  Array drop, clone, split, bisect, share;
  Random random{};
};

// Of the GPU engines' stores.
inline constexpr size_t kMostListed = size_t{1} << 28U;  // The splats that a listing can name.
inline constexpr size_t kCapacityStep = 256;

// Room for `count` splats and some to spare, though not past `ceiling`. Small models grow by a lot
// at a time, since each growth records the step again.
inline size_t capacity_for(size_t count, size_t ceiling) {
  const size_t spare = std::max(count / 8, std::min<size_t>(count, 1U << 17U));
  const size_t wanted = std::max({count, std::min(count + spare, ceiling), size_t{1}});
  return divide_up(wanted, kCapacityStep) * kCapacityStep;
}

class Population {
 public:
  virtual ~Population() = default;

  [[nodiscard]] virtual size_t count() const = 0;

  virtual Array measure(Quantity quantity) = 0;
  virtual Array distances(Vec3f from) = 0;
  virtual Array combine(Operation operation, const Operand& a, const Operand& b) = 0;
  // A draw from (0, 1) for each splat: random.at(splat).uniform().
  virtual Array uniform(Random random) = 0;
  // The same on every call: the order of summation is fixed.
  virtual double sum(const Array& values) = 0;
  // 1 for the k highest positive scores, or for all of them if there are fewer. Ties go to the
  // lower index.
  virtual Array top_k(const Array& scores, size_t k) = 0;
  // How often each splat comes up in `draws` draws with replacement; see sampling_tickets.
  // Weights run from 0 to 1. All zeros if no weight is positive.
  virtual Array sample(const Array& weights, size_t draws, Random random) = 0;

  // Replaces each splat by its family, in place, so that neighbours stay neighbours.
  virtual void apply(const Edit& edit) = 0;
  // Applies faded_logit and zeroes the opacities' moments, except where `spared` is positive.
  virtual void fade(float factor, float ceiling, const Array& spared) = 0;
  // A stable sort by morton_code.
  virtual void sort_spatially(Vec3f centre, float radius) = 0;
  virtual void clear_statistics() = 0;
};

}  // namespace splat
