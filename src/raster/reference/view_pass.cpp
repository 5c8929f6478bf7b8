#include "raster/reference/view_pass.h"

#include <limits>

#include "base/parallel.h"
#include "math/update.h"

namespace splat::reference {
namespace {

// Each channel of `value` where that of `gate` is positive, else 0.
Vec3d where_positive(Vec3d gate, Vec3d value) {
  return {gate.x > 0 ? value.x : 0, gate.y > 0 ? value.y : 0, gate.z > 0 ? value.z : 0};
}

// One Adam step on stored parameters and their stored moments.
struct Descent {
  Adam<double> adam;
  TrainingState* state;

  void move(float& value, float& stored_first, float& stored_second, double grad,
            double rate) const {
    double first = stored_first;
    double second = stored_second;
    adam_accumulate(adam, grad, first, second);
    value = static_cast<float>(
        value - rate * adam_direction(adam, looking_ahead(adam, grad, first), second));
    // A moment that only decays would end as a subnormal number, which processors are slow at.
    constexpr double kNegligible = 1e5F * std::numeric_limits<float>::min();
    stored_first = std::abs(first) < kNegligible ? 0 : static_cast<float>(first);
    stored_second = static_cast<float>(second);
  }
  void move(Vec3f& value, Vec3f& first, Vec3f& second, Vec3d grad, double rate) const {
    move(value.x, first.x, second.x, grad.x, rate);
    move(value.y, first.y, second.y, grad.y, rate);
    move(value.z, first.z, second.z, grad.z, rate);
  }
  void move(Quat<float>& value, Quat<float>& first, Quat<float>& second, Quat<double> grad,
            double rate) const {
    move(value.w, first.w, second.w, grad.w, rate);
    move(value.x, first.x, second.x, grad.x, rate);
    move(value.y, first.y, second.y, grad.y, rate);
    move(value.z, first.z, second.z, grad.z, rate);
  }

  template <class Value, class Gradient>
  void operator()(std::vector<Value> Splats::* array, size_t i, Gradient grad, double rate) const {
    move((state->splats.*array)[i], (state->first_moments.*array)[i],
         (state->second_moments.*array)[i], grad, rate);
  }
};

}  // namespace

void ViewPass::project(const Splats& splats, const Camera& camera, int sh_degree) {
  camera_ = camera;
  sh_degree_ = sh_degree;
  surface_ = {};
  projected_.resize(splats.size());
  const Vec3d eye = camera_.position();
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    const Geometry<double> splat = converted<double>(splats.geometry(i));
    projected_[i] = {splat::project(splat, camera_, splats.antialiased), {}};
    if (!projected_[i].footprint.visible) return;
    const ShBasis<double> basis = sh_basis(splat.mean - eye, sh_degree);
    const Vec3f* sh = &splats.sh[i * sh_count(splats.sh_degree)];
    Vec3d colour = double{kColourOffset} * Vec3d{1, 1, 1};
    for (int k = 0; k < sh_count(sh_degree); ++k) colour += basis[k] * sh[k].as<double>();
    projected_[i].colour = where_positive(colour, colour);
  });
}

Geometry<double> ViewPass::footprint_backward(const Splats& splats, size_t i) const {
  const Geometry<double> grad = project_backward(
      converted<double>(splats.geometry(i)), camera_,
      fragment_alpha_backward(projected_[i].footprint.conic, sums_[i]), splats.antialiased);
  return surface_.empty() ? grad : sum_of(grad, surface_[i].geometry);
}

PoseGradient<double> ViewPass::pose_gradient(const Splats& splats) const {
  PoseGradient<double> total{};
  for (size_t i = 0; i < splats.size(); ++i) {
    if (!projected_[i].footprint.visible || sums_[i].weight == 0) continue;
    const auto [turn, shift] = pose_backward(converted<double>(splats.geometry(i)), camera_,
                                             footprint_backward(splats, i));
    total.turn += turn;
    total.shift += shift;
  }
  return total;
}

auto ViewPass::gradient(const Splats& splats, size_t i) const -> Gradient {
  const auto& [footprint, colour] = projected_[i];
  if (!footprint.visible || sums_[i].weight == 0) return {};
  const Vec3d offset = splats.means[i].as<double>() - camera_.position();
  Gradient grad{footprint_backward(splats, i), where_positive(colour, sums_[i].grad_colour),
                sh_basis(offset, sh_degree_)};
  const Vec3f* sh = &splats.sh[i * sh_count(splats.sh_degree)];
  ShBasis<double> grad_basis{};
  for (int k = 1; k < sh_count(sh_degree_); ++k)
    grad_basis[k] = dot(grad.colour, sh[k].as<double>());
  grad.geometry.mean += sh_basis_backward(offset, sh_degree_, grad_basis);
  return grad;
}

Splats ViewPass::gradients(const Splats& splats) const {
  Splats out(splats.size(), splats.sh_degree);
  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    const Gradient grad = gradient(splats, i);
    out.set_geometry(i, converted<float>(grad.geometry));
    for (int k = 0; k < sh_count(sh_degree_); ++k) {
      out.sh[i * sh_count(splats.sh_degree) + k] = (grad.basis[k] * grad.colour).as<float>();
    }
  });
  return out;
}

void ViewPass::update(TrainingState& state, const Step& step, const Objective& objective) const {
  Splats& splats = state.splats;
  const LearningRates& rates = step.rates;
  const Descent descend{adam_at<double>(objective, step), &state};
  const bool regularised = objective.opacity_regulariser != 0 || objective.scale_regulariser != 0;
  const auto count = static_cast<double>(splats.size());
  const FreeSpaceTest test = free_space_test(objective, step, camera_.width, camera_.height);

  parallel_each(splats.size(), kSplatGrain, [&](size_t i) {
    const Footprint<double>& footprint = projected_[i].footprint;
    if (step.observe && footprint.visible) {
      observe(state.statistics[i], footprint, sums_[i], camera_, double{step.nearest});
    }
    if (objective.updated != Updated::all && !footprint.visible) return;
    if (objective.updated == Updated::painted && sums_[i].weight == 0) return;

    Gradient grad = gradient(splats, i);
    if (regularised) {
      add_regularisers<double>(converted<double>(splats.geometry(i)),
                               objective.opacity_regulariser / count,
                               objective.scale_regulariser / count, grad.geometry);
    }
    const Geometry<double> splat = converted<double>(splats.geometry(i));
    if (test.cost > 0 && step.free->holds(splat, camera_, test.draw.as<double>()))
      add_free_space_cost(splat, test.draw.as<double>(), test.cost * sums_[i].weight,
                          grad.geometry);
    descend(&Splats::means, i, grad.geometry.mean,
            rates.means * distance_factor(splat.mean - camera_.position(), rates.means_unit));
    descend(&Splats::log_scales, i, grad.geometry.log_scale, rates.log_scales);
    descend(&Splats::rotations, i, grad.geometry.rotation, rates.rotations);
    descend(&Splats::opacity_logits, i, grad.geometry.opacity_logit, rates.opacity_logits);
    const size_t first = i * sh_count(splats.sh_degree);
    const Vec3d constant = grad.basis[0] * grad.colour;
    descend(&Splats::sh, first, constant, rates.sh_constant);
    const Vec3d second = state.second_moments.sh[first].as<double>();
    const Vec3d shared = shared_band_scale(descend.adam, constant, second);
    for (int k = 1; k < sh_count(sh_degree_); ++k) {
      const Vec3d band = grad.basis[k] * grad.colour;
      Vec3f& value = splats.sh[first + k];
      if (objective.bands == BandMoments::shared) {
        value = (value.as<double>() - double{rates.sh_rest} * (shared * band)).as<float>();
      } else {
        descend(&Splats::sh, first + k, band, rates.sh_rest);
      }
    }
    if (step.noise != 0) {
      const Geometry<double> moved = converted<double>(splats.geometry(i));
      splats.means[i] =
          (moved.mean + position_noise<double>(moved, step.noise, step.random.at(i))).as<float>();
    }
  });
}

}  // namespace splat::reference
