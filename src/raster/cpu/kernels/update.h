// Statistics, regularisers, Adam and noise. Adam takes the floats as they lie in memory, and a
// group's gradients never leave the cache.

namespace splat::cpu::HWY_NAMESPACE {

// Stored floats and their moments.
struct Parameters {
  float *values, *first, *second;
};

struct Move {
  Lanes grad, rate;
  Which moves;
};

struct VectorAdam : Adam<Lanes> {
  Arithmetic arithmetic;

  // As adam_direction. Where a gradient's square was flushed to zero, its mean stands in for its
  // RMS.
  [[nodiscard]] Lanes heading(const Lanes& gradient, const Lanes& first,
                              const Lanes& second) const {
    using Limits = std::numeric_limits<float>;
    const Lanes mean = looking_ahead<Lanes>(*this, gradient, first) * first_correction;
    const Lanes root =
        arithmetic == Arithmetic::fast ? fast_sqrt(min(second, Limits::max())) : sqrt(second);
    return mean / (pick(second >= Limits::min(), root * second_correction, abs(mean)) + epsilon);
  }
};

// One step of Adam for a vector from `at` on, or for what there is before `end`.
inline void descend(const VectorAdam& adam, const Parameters& stored, int at, int end,
                    const Move& move) {
  const int count = end - at;
  const Lanes value = load_first(count, stored.values + at);
  const Lanes old_first = load_first(count, stored.first + at);
  const Lanes old_second = load_first(count, stored.second + at);
  Lanes first = old_first;
  Lanes second = old_second;
  adam_accumulate(adam, move.grad, first, second);
  const Lanes moved = value - move.rate * adam.heading(move.grad, first, second);
  store_first(count, pick(move.moves, moved, value), stored.values + at);
  store_first(count, pick(move.moves, first, old_first), stored.first + at);
  store_first(count, pick(move.moves, second, old_second), stored.second + at);
}

inline void descend_geometry(const VectorAdam& adam, const LearningRates& rates, const Lanes& reach,
                             Group group, uint32_t updated, const Geometry<Lanes>& grad,
                             TrainingState& state) {
  const Lanes on = zero_unless(lanes_of(updated), 1);
  const Lanes mean = zero_unless(lanes_of(updated), reach);
  GeometryRows moves;  // Factors of the rates.
  GeometryRows grads;
  store_geometry({{mean, mean, mean}, {on, on, on}, {on, on, on, on}, on}, moves);
  store_geometry(grad, grads);
  const std::array rate{rates.means, rates.log_scales, rates.rotations, rates.opacity_logits};
  const auto values = geometry_arrays(state.splats, group.first);
  const auto first = geometry_arrays(state.first_moments, group.first);
  const auto second = geometry_arrays(state.second_moments, group.first);
  for (size_t i = 0; i < values.size(); ++i) {
    const int end = group.count * kGeometryWidths[i];
    for (int at = 0; at < end; at += kLanes) {
      const Lanes factor = load(&moves[i][at]);
      descend(adam, {values[i], first[i], second[i]}, at, end,
              {load(&grads[i][at]), rate[i] * factor, factor > 0});
    }
  }
}

// Moves the first `width` floats of each of those splats.
inline void descend_sh(const VectorAdam& adam, const std::array<float, kShFloats>& rates, int width,
                       size_t first, uint32_t updated, const ShRows& grad, TrainingState& state) {
  const int stride = 3 * sh_count(state.splats.sh_degree);
  const Parameters group{floats(state.splats.sh.data()) + first * stride,
                         floats(state.first_moments.sh.data()) + first * stride,
                         floats(state.second_moments.sh.data()) + first * stride};
  for (const int i : SetBits{updated}) {
    const Parameters sh{group.values + i * stride, group.first + i * stride,
                        group.second + i * stride};
#pragma GCC unroll 3
    for (int at = 0; at < width; at += kLanes) {
      prefetch(sh.first + kSplatsAhead * stride + at, 1);
      prefetch(sh.second + kSplatsAhead * stride + at, 1);
      descend(adam, sh, at, width, {load(&grad.of[i][at]), load(&rates[at]), first_lanes(kLanes)});
    }
  }
}

// Likewise, for BandMoments::shared.
inline void descend_sh_shared(const VectorAdam& adam, const Step& step, Group group,
                              uint32_t updated, const GroupGradient& grad, TrainingState& state) {
  const Vec3<Lanes> constant = grad.basis[0] * grad.colour;
  ShColumns first;
  ShColumns second;
  load_sh(state.first_moments, group, 0, first);
  load_sh(state.second_moments, group, 0, second);
  const auto heading = [&](Lanes Vec3<Lanes>::* channel) {
    adam_accumulate<Lanes>(adam, constant.*channel, first[0].*channel, second[0].*channel);
    return step.rates.sh_constant *
           adam.heading(constant.*channel, first[0].*channel, second[0].*channel);
  };
  const Vec3<Lanes> move{heading(&Vec3<Lanes>::x), heading(&Vec3<Lanes>::y),
                         heading(&Vec3<Lanes>::z)};
  const Vec3<Lanes> scale = shared_band_scale<Lanes>(adam, constant, second[0]);
  const ShRows moves(move, grad.basis, Lanes(step.rates.sh_rest) * (scale * grad.colour),
                     step.sh_degree);
  std::array<Vec3f, kLanes> firsts;
  std::array<Vec3f, kLanes> seconds;
  store_triples(first[0], floats(firsts.data()));
  store_triples(second[0], floats(seconds.data()));

  const int width = 3 * sh_count(step.sh_degree);
  for (const int i : SetBits{updated}) {
    const size_t row = (group.first + i) * sh_count(state.splats.sh_degree);
    state.first_moments.sh[row] = firsts[i];
    state.second_moments.sh[row] = seconds[i];
    float* values = floats(&state.splats.sh[row]);
    for (int at = 0; at < width; at += kLanes)
      store_first(width - at, load_first(width - at, values + at) - load(&moves.of[i][at]),
                  values + at);
  }
}

inline void observe_group(const Projection& view, const Findings& findings, float nearest,
                          TrainingState& state) {
  for (const int i : SetBits{findings.visible}) {
    const size_t splat = findings.group.first + i;
    const Spot<float>& spot = view.spots[splat];
    observe(state.statistics[splat], {.conic = spot.conic, .depth = spot.depth}, findings.sums(i),
            view.camera, nearest);
  }
}

HWY_NOINLINE inline void add_noise(const Step& step, size_t i, Splats& splats) {
  splats.means[i] += position_noise(splats.geometry(i), step.noise, step.random.at(i));
}

HWY_NOINLINE HWY_FLATTEN inline void add_free_space_costs(const Backward& from,
                                                          const Findings& findings,
                                                          const FreeSpace& free, FreeSpaceTest test,
                                                          Geometry<Lanes>& grad) {
  for (const int i : SetBits{findings.painted}) {
    const Geometry<float> splat = from.splats.geometry(findings.group.first + i);
    if (!free.holds(splat, from.view.camera, test.draw)) continue;
    Geometry<float> own{};
    add_free_space_cost(splat, test.draw, test.cost * findings.sums(i).weight, own);
    grad = sum_of(grad, pick(lanes_of(1U << i), converted<Lanes>(own), {}));
  }
}

inline uint32_t updated_among(const Findings& findings, Updated updated) {
  if (updated == Updated::all) return (1U << findings.group.count) - 1;
  return updated == Updated::visible ? findings.visible : findings.painted;
}

HWY_FLATTEN inline void update_batch(const Backward& from, const Descent& descent, Batch batch,
                                     TrainingState& state) {
  const auto& [step, objective, constants, arithmetic] = descent;
  const VectorAdam adam{
      {constants.beta1, constants.beta2, constants.epsilon, constants.first_correction,
       constants.second_correction, constants.lookahead},
      arithmetic};
  const bool regularised = objective.opacity_regulariser != 0 || objective.scale_regulariser != 0;
  const auto count = static_cast<float>(from.splats.size());
  const FreeSpaceTest test =
      free_space_test(objective, step, from.view.camera.width, from.view.camera.height);
  const Vec3f eye = from.view.camera.position();
  const int sh_floats = 3 * sh_count(from.view.sh_degree);
  std::array<float, kShFloats> sh_rates;
  for (int i = 0; i < kShFloats; ++i) {
    sh_rates[i] = i < 3 ? step.rates.sh_constant : step.rates.sh_rest;
  }

  for (size_t first = batch.begin; first < batch.end; first += kLanes) {
    const Findings findings(from, group_at(first, batch));
    if (step.observe) observe_group(from.view, findings, step.nearest, state);
    const uint32_t updated = updated_among(findings, objective.updated);
    if (updated == 0) continue;

    for (const Splats* part : {&state.splats, &state.first_moments, &state.second_moments}) {
      prefetch_geometry(*part, first + kSplatsAhead);
    }
    const Geometry<Lanes> splat = load_geometry(from.splats, findings.group);
    GroupGradient grad;
    group_backward(from, findings, splat, grad);
    if (regularised) {
      add_regularisers<Lanes>(splat, objective.opacity_regulariser / count,
                              objective.scale_regulariser / count, grad.geometry);
    }
    if (test.cost > 0) add_free_space_costs(from, findings, *step.free, test, grad.geometry);
    const Lanes reach = distance_factor(splat.mean - eye.as<Lanes>(), step.rates.means_unit);
    descend_geometry(adam, step.rates, reach, findings.group, updated, grad.geometry, state);
    if (objective.bands == BandMoments::shared) {
      descend_sh_shared(adam, step, findings.group, updated, grad, state);
    } else if (const ShRows rows(grad, step.sh_degree);
               sh_floats == kShFloats && arithmetic == Arithmetic::fast) {
      // The usual case, whose loop then has no branches.
      descend_sh({adam, Arithmetic::fast}, sh_rates, kShFloats, first, updated, rows, state);
    } else {
      descend_sh(adam, sh_rates, sh_floats, first, updated, rows, state);
    }
    if (step.noise == 0) continue;
    for (const int i : SetBits{updated}) add_noise(step, first + i, state.splats);
  }
}

}  // namespace splat::cpu::HWY_NAMESPACE
