// From a splat's sums to its parameters' gradients, and from those to its new parameters.
// A thread per splat.
#pragma once

#include "raster/cuda/step/arrears.cuh"
#include "raster/cuda/step/clusters.cuh"

namespace splat::cuda {

inline constexpr uint32_t kUpdateThreads = 128;

struct UpdateInput {
  Tables tables;
  StatisticsRow* statistics;
  const TileBox* boxes;
  Sums sums;
  // Either may be null.
  const SurfaceGradient<float>* surface;
  Cluster* clusters;
  Arrears arrears;  // Set only for Bands::deferred.
  const uint32_t* steps_done;
};

inline UpdateInput update_input(Pipeline& pipeline) {
  return {pipeline.store.tables(), pipeline.store.statistics(),  pipeline.projected().boxes,
          pipeline.sums(),         pipeline.surface(),           clusters_of(pipeline),
          arrears_of(pipeline),    &pipeline.control->steps_done};
}

// Takes the splat's sums, adds to its statistics and, if the step updates it, hands its gradients
// to `sink`: the constant band's, each band group, then the core. Gives whether it did.
template <class State, class Sink>
__device__ __forceinline__ bool backpropagate(const Frame& frame, const UpdateInput& in,
                                              uint32_t splat, Sink& sink) {
  const Objective& objective = frame.objective;
  const bool visible = in.boxes[splat].width > 0;
  if (!visible && objective.updated != Updated::all) return false;
  const BlendSums<float> sums =
      visible ? in.sums.take(splat, frame.mean_factor()) : BlendSums<float>{};
  const bool painted = sums.weight > 0;
  const bool updated = painted || objective.updated != Updated::painted;
  const bool observed = visible && frame.step.observe;
  if (!updated && !observed) return false;

  const Row row = in.tables.parameters.row(splat);
  const Core core = load_core(row);
  const bool has_bands = painted || Sink::kTakesIdleBands;
  const int degree = has_bands ? frame.step.sh_degree : 0;
  if (updated) sink.prefetch(degree);
  const Geometry<float> geometry = geometry_of(core);
  Geometry<float> grad{};
  if (painted || observed) {
    const Footprint<float> footprint = project(geometry, frame.camera, frame.antialiased);
    if (painted)
      grad = project_backward(geometry, frame.camera,
                              fragment_alpha_backward(footprint.conic, sums), frame.antialiased);
    if (observed) {
      StatisticsRow statistics = in.statistics[splat];
      observe(statistics, footprint, sums, frame.camera, frame.step.nearest);
      in.statistics[splat] = statistics;
    }
  }
  if (!updated) return false;
  if (painted && in.surface != nullptr) grad = sum_of(grad, in.surface[splat].geometry);

  const Vec3f offset = geometry.mean - frame.eye;
  const ShBasis<float> basis = sh_basis(offset, painted ? degree : 0);
  const std::array grad_colour{sums.grad_colour.x, sums.grad_colour.y, sums.grad_colour.z};
  ShBasis<float> grad_basis{};
  if (has_bands) sink.begin(basis[0] * sums.grad_colour);
  for_each_band_group<Sink::kGroupsAhead>(
      degree,
      [&](int group) {
        return std::pair{State::Parameters::band(row, group), sink.fetch_band(group)};
      },
      [&](int group, const auto& fetched) {
        const Group values = sink.up_to_date(group, fetched.first.values(), fetched.second);
        Group gradients{};
#pragma unroll
        for (int k = 0; k < kGroupSize; ++k) {
          const int index = group * kGroupSize + k;
          if (index >= band_values(kMaxShDegree)) continue;
          gradients[k] = basis[1 + index / 3] * grad_colour[index % 3];
          grad_basis[1 + index / 3] += values[k] * grad_colour[index % 3];
        }
        sink.band(group, values, gradients, fetched.second);
      });
  if (painted) grad.mean += sh_basis_backward(offset, degree, grad_basis);

  if (objective.opacity_regulariser != 0 || objective.scale_regulariser != 0) {
    const float share = 1 / static_cast<float>(frame.splats);
    add_regularisers(geometry, share * objective.opacity_regulariser,
                     share * objective.scale_regulariser, grad);
  }
  const FreeSpaceTest test = frame.free_test;
  if (painted && test.cost > 0 && frame.free.holds(geometry, frame.camera, test.draw))
    add_free_space_cost(geometry, test.draw, test.cost * sums.weight, grad);
  sink.core(core, core_of(grad, basis[0] * sums.grad_colour));
  return true;
}

// How the higher SH bands are stepped: as BandMoments says, or as in arrears.cuh.
enum class Bands : uint8_t { own, shared, deferred };

// The sink that steps the parameters.
template <class State, bool kFast, Bands kBands>
class AdamSink {
  static constexpr bool kShared = kBands == Bands::shared;
  using Parameters = typename State::Parameters;
  using Moments = typename State::Moments;

 public:
  using StoredMoments = std::array<typename Moments::BandGroup, 2>;
  static constexpr int kGroupsAhead = kShared ? kMaxBandGroups : 1;
  static constexpr bool kTakesIdleBands = kBands == Bands::own;  // Those with no gradient.

  __device__ AdamSink(const Frame& frame, const UpdateInput& in, uint32_t splat)
      : frame_(frame),
        adam_(frame.adam),
        band_rate_(frame.step.rates.sh_rest),
        in_(in),
        splat_(splat),
        parameters_(in.tables.parameters.row(splat)),
        first_(in.tables.first_moments.row(splat)),
        second_(in.tables.second_moments.row(splat)),
        dither_state_(static_cast<uint32_t>(frame.step.random.at(splat).bits)) {}

  // What is read later then waits in the cache, while the projection is undone.
  __device__ void prefetch(int degree) const {
    const int end = Parameters::band_cell(band_groups(degree));
#pragma unroll
    for (int cell = 0; cell < Moments::band_cell(0); ++cell) {
      prefetch_line(&first_[cell]);
      prefetch_line(&second_[cell]);
    }
#pragma unroll
    for (int cell = Parameters::band_cell(0); cell < Parameters::band_cell(kMaxBandGroups);
         ++cell) {
      if (cell < end) prefetch_line(&parameters_[cell]);
    }
  }

  __device__ void begin(Vec3f gradient) {
    if (kBands == Bands::deferred) {
      catch_up_ = CatchUp(in_.arrears, adam_, splat_, *in_.steps_done);
      in_.arrears.stepped[splat_] = static_cast<uint16_t>(*in_.steps_done + 1);
    }
    if (!kShared) return;
    Vec3f second = constant_band_of(core_moments(second_));
    float unused = 0;
    adam_accumulate(adam_, gradient.x, unused, second.x);
    adam_accumulate(adam_, gradient.y, unused, second.y);
    adam_accumulate(adam_, gradient.z, unused, second.z);
    shared_rates_ = band_rate_ * shared_band_scale(adam_, gradient, second);
  }

  [[nodiscard]] __device__ StoredMoments fetch_band(int group) const {
    if (kShared) return {};
    return {Moments::band(first_, group), Moments::band(second_, group)};
  }

  [[nodiscard]] __device__ Group up_to_date(int group, Group values,
                                            const StoredMoments& stored) const {
    if (kBands != Bands::deferred) return values;
    const Group first = stored[0].values();
    const Group second = stored[1].values();
#pragma unroll
    for (int k = 0; k < kGroupSize; ++k) {
      if (is_drawn(group, k)) values[k] += catch_up_.drift(first[k], second[k]);
    }
    return values;
  }

  __device__ void band(int group, Group values, const Group& gradients,
                       const StoredMoments& stored) {
    if (kShared) {
      // A band that was not drawn has no gradient.
      const std::array rates{shared_rates_.x, shared_rates_.y, shared_rates_.z};
#pragma unroll
      for (int k = 0; k < kGroupSize; ++k)
        values[k] -= rates[(group * kGroupSize + k) % 3] * gradients[k];
      Parameters::set_band(parameters_, group, values, next_dither());
      return;
    }
    Group first = stored[0].values();
    Group second = stored[1].values();
#pragma unroll
    for (int k = 0; k < kGroupSize; ++k) {
      if (!is_drawn(group, k)) continue;
      if (kBands == Bands::deferred) catch_up_.decay(first[k], second[k]);
      values[k] -= band_rate_ * direction(gradients[k], first[k], second[k]);
    }
    const Dither dither = next_dither();
    Parameters::set_band(parameters_, group, values, dither);
    Moments::set_band(first_, group, first, dither);
    Moments::set_band(second_, group, second, dither);
  }

  __device__ void core(Core values, const Core& gradients) {
    const LearningRates& r = frame_.step.rates;
    const float means =
        r.means * distance_factor(geometry_of(values).mean - frame_.eye, r.means_unit);
    const Core rates = core_of({{means, means, means},
                                {r.log_scales, r.log_scales, r.log_scales},
                                {r.rotations, r.rotations, r.rotations, r.rotations},
                                r.opacity_logits},
                               {r.sh_constant, r.sh_constant, r.sh_constant});
    Core first = core_moments(first_);
    Core second = core_moments(second_);
#pragma unroll
    for (int i = 0; i < kCoreValues; ++i) {
      const int group = i / kGroupSize;
      const int k = i % kGroupSize;
      values[group][k] -=
          rates[group][k] * direction(gradients[group][k], first[group][k], second[group][k]);
    }
    Geometry<float> geometry = geometry_of(values);
    if (frame_.step.noise != 0)
      geometry.mean += position_noise(geometry, frame_.step.noise, frame_.step.random.at(splat_));
    if (in_.clusters != nullptr) widen_cluster(in_.clusters, splat_, geometry);
    values = core_of(geometry, constant_band_of(values));
#pragma unroll
    for (int group = 0; group < kCoreGroups; ++group) {
      const Dither dither = next_dither();
      Parameters::set_core(parameters_, group, values[group]);
      Moments::set_core(first_, group, first[group], dither);
      Moments::set_core(second_, group, second[group], dither);
    }
  }

 private:
  // For a value of a group that is. Only degrees 1 and 3 end within one.
  [[nodiscard]] __device__ bool is_drawn(int group, int k) const {
    const int index = group * kGroupSize + k;
    return index < band_values(kMaxShDegree) &&
           (group != 1 || frame_.step.sh_degree > 1 || index < band_values(1));
  }

  static __device__ Core core_moments(Row row) {
    return {Moments::core(row, 0).values(), Moments::core(row, 1).values()};
  }

  __device__ float direction(float gradient, float& first, float& second) const {
    adam_accumulate(adam_, gradient, first, second);
    const float mean = looking_ahead(adam_, gradient, first);
    if (!kFast) {
      return __fdiv_rn(mean * adam_.first_correction,
                       __fsqrt_rn(second) * adam_.second_correction + adam_.epsilon);
    }
    return mean * adam_.first_correction *
           approximate_reciprocal(approximate_sqrt(second) * adam_.second_correction +
                                  adam_.epsilon);
  }

  // The high bits of a linear congruential sequence are random enough for rounding.
  __device__ Dither next_dither() {
    dither_state_ = dither_state_ * 747796405U + 2891336453U;
    return dither_state_ >> 16;
  }

  const Frame& frame_;
  Adam<float> adam_;
  float band_rate_;
  Vec3f shared_rates_{};
  CatchUp catch_up_;
  const UpdateInput& in_;
  uint32_t splat_;
  Row parameters_, first_, second_;
  uint32_t dither_state_;
};

// Calls `action` with the State, and the AdamSink as a std::type_identity.
template <bool kMayDefer, class Action>
void with_adam_variants(Pipeline& pipeline, const Action& action) {
  pipeline.options->is("state", "half");
  pipeline.store.with_state([&]<class State>(State state) {
    with_flag(pipeline.options->is("fast_math", "true"), [&]<class Fast>(Fast) {
      const auto with = [&]<Bands kBands>() {
        action(state, std::type_identity<AdamSink<State, Fast::value, kBands>>{});
      };
      if (pipeline.recipe.shares_moments) {
        with.template operator()<Bands::shared>();
      } else if (pipeline.defers_bands()) {
        if constexpr (kMayDefer) with.template operator()<Bands::deferred>();
      } else {
        with.template operator()<Bands::own>();
      }
    });
  });
}

// Where Pipeline::write_gradients leaves them, in FullLayout. Rows of splats that the step does not
// update are left as they were.
Table gradient_table(Pipeline& pipeline);

}  // namespace splat::cuda
