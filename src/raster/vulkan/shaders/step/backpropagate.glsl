// From a splat's sums to its statistics and its parameters' gradients, a thread per splat. The
// includer defines what becomes of the gradients of a splat that the step updates.
#include "common/fixed_point.glsl"
#include "common/frame.glsl"
#include "common/tables.glsl"
#include "math/projection.glsl"
#include "math/sh.glsl"
#include "step/projected.glsl"
#include "step/read_sums.glsl"

layout(local_size_x = kSplatThreads) in;

BUFFER(kStatisticsSlot) Statistics { Group statistics[]; };

// Updated
const uint kAll = 0;
const uint kPainted = 2;

void take_band(uint splat, uint group, Group values, Group gradients);
void take_core(uint splat, Core values, Core gradients);

void observe(uint splat, ScreenAxes axes, BlendSums sums) {
  vec2 half_size = 0.5 * image_size();
  float slope = sqrt(dot(axes.conic.xz, half_size * half_size));
  bool painted = sums.weight > 0;
  Group seen = statistics[splat];
  seen[0] += vec4(1, painted, length(centre_gradient(axes.conic, sums) * half_size),
                  sums.absolute_g * slope);
  seen[1].xy += vec2(sums.weight, sums.error);
  seen[1].zw = max(seen[1].zw, vec2(sums.weight, painted ? frame.nearest * axes.inverse_depth : 0));
  statistics[splat] = seen;
}

// Gives the gradient of the offset from the camera to the splat.
vec3 backpropagate_bands(uint splat, vec3 offset, bool painted, vec3 grad_colour) {
  float basis[kMaxShCount];
  sh_basis(offset, painted ? frame.sh_degree : 0, basis);
  float grad_basis[kMaxShCount];
  UNROLL for (uint i = 0; i < kMaxShCount; ++i) grad_basis[i] = 0;
  UNROLL for (uint group = 0; group < kMaxBandGroups; ++group) {
    if (group >= band_groups(frame.sh_degree)) continue;
    Group values = load_group(kParameters, splat, kCoreGroups + group);
    Group gradients = kZeros;
    UNROLL for (uint k = 0; k < 8; ++k) {
      uint index = 8 * group + k;
      if (index >= band_values(3)) continue;
      gradients[k / 4][k % 4] = basis[1 + index / 3] * grad_colour[index % 3];
      grad_basis[1 + index / 3] += values[k / 4][k % 4] * grad_colour[index % 3];
    }
    take_band(splat, group, values, gradients);
  }
  return painted ? sh_basis_backward(offset, frame.sh_degree, grad_basis) : vec3(0);
}

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  if (splat >= frame.splats) return;
  bool visible = is_visible(splat);
  if (!visible && frame.updated != kAll) return;
  BlendSums sums = BlendSums(0, vec2(0), vec3(0), vec3(0), 0, 0, 0);
  if (visible) sums = read_sums(splat, 1 / (3 * float(pixel_count())));
  bool painted = sums.weight > 0;
  if (sums.weight != 0) clear_sums(splat);
  bool updated = painted || frame.updated != kPainted;
  bool observed = visible && frame.observe != 0;
  if (!updated && !observed) return;

  Core core = load_core(kParameters, splat);
  Geometry grad = Geometry(vec3(0), vec3(0), vec4(0), 0);
  if (painted || observed) {
    ScreenAxes axes = screen_axes(core.geometry);
    if (painted) grad = project_backward(core.geometry, axes, sums);
    if (observed) observe(splat, axes, sums);
  }
  if (!updated) return;

  grad.mean +=
      backpropagate_bands(splat, core.geometry.mean - frame.eye.xyz, painted, sums.grad_colour);
  if (frame.opacity_weight != 0 || frame.scale_weight != 0) {
    float opacity = sigmoid(core.geometry.opacity_logit);
    grad.opacity_logit += frame.opacity_weight * opacity * (1 - opacity);
    grad.log_scale += frame.scale_weight / 3 * exp(core.geometry.log_scale);
  }
  take_core(splat, core, Core(grad, kShConstant * sums.grad_colour));
}
