// Density policies: when and where splats are added and removed.
#pragma once

#include <memory>

#include "formats/checkpoint.h"
#include "model/sky.h"
#include "train/density/values.h"
#include "train/layout.h"
#include "train/part.h"
#include "train/schedule.h"

namespace splat {

// What a policy works on. It outlives the policy.
struct DensityContext {
  Population* population;
  const Settings* settings;
  DensityState* state;  // A policy keeps none of its own, so a checkpoint holds all of it.
  Layout layout;
  size_t views;
  size_t budget;
  SkyMark sky{};
  const Part* part = nullptr;  // If there is one, `budget` and the first count are its cell's.
  // If it is not 0: how far the photos are from the scene, and splats that would fill much of one
  // are removed. Such a splat becomes a backdrop that the surfaces of many blocks rely on.
  double depth = 0;
};

class DensityPolicy {
 public:
  explicit DensityPolicy(const DensityContext& context);
  virtual ~DensityPolicy() = default;

  // Whether this step must gather statistics.
  [[nodiscard]] virtual bool observes(const Moment& moment) const = 0;
  // Step::noise over the positions' learning rate.
  [[nodiscard]] virtual double noise() const { return 0; }
  // Whether `act` must follow this step. Only `act` changes the answer.
  [[nodiscard]] virtual bool is_due(const Moment& moment) const = 0;
  // Gives whether it added, removed or reordered splats.
  virtual bool act(const Moment& moment) = 0;

  // Puts neighbours next to each other in memory.
  void sort() const;

 protected:
  // A multiple of density.every before growth ends, far enough from the last tick.
  [[nodiscard]] bool ticks(const Moment& moment) const;
  [[nodiscard]] bool fades(const Moment& moment) const;
  void fade() const;

  // A mask. What no photo shows of the sky must last, so it is neither faded nor dropped.
  [[nodiscard]] Values sky() const;
  [[nodiscard]] Values measure(Quantity quantity) const;
  // The splats that are left after `drop`, which is cleared if it would leave none.
  size_t survivors(Values& drop) const;
  // A mask of the best-scoring splats: as many as bring the `left` that survive `drop` to `wanted`.
  [[nodiscard]] Values best(const Values& scores, const Values& drop, size_t left,
                            size_t wanted) const;
  // Of each splat, over the plane of the points that are at `level` along `normal`.
  [[nodiscard]] Values height_over(Vec3d normal, double level) const;
  // For a part: how far each splat is beyond its cell, and negative inside. The sky is far beyond.
  [[nodiscard]] Values beyond_cell() const;
  // Applies the edit with this step's random numbers, and sorts if the count has grown enough.
  void apply(Edit edit, const Moment& moment) const;
  // Ends a tick: statistics start again.
  void restart_window(const Moment& moment) const;

  [[nodiscard]] const DensityContext& context() const { return context_; }
  [[nodiscard]] const Settings::Density& rules() const { return context_.settings->density; }
  [[nodiscard]] DensityState& state() const { return *context_.state; }

 private:
  DensityContext context_;
};

std::unique_ptr<DensityPolicy> make_policy(const DensityContext& context);

std::unique_ptr<DensityPolicy> make_guided_policy(const DensityContext& context);
std::unique_ptr<DensityPolicy> make_original_policy(const DensityContext& context);
std::unique_ptr<DensityPolicy> make_mcmc_policy(const DensityContext& context);

}  // namespace splat
