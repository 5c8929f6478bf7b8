// From a splat's sums to its statistics and its parameters' gradients, a thread per splat. The
// includer defines what becomes of the gradients of a splat that the step updates. Pass 1 adds
// the surface gradients.
#include "common/fixed_point.glsl"
#include "common/frame.glsl"
#include "common/tables.glsl"
#include "math/sh.h"
#include "math/statistics.h"
#include "math/update.h"
#include "step/projected.glsl"
#include "step/read_sums.glsl"

layout(local_size_x = kSplatThreads) in;

BUFFER(kStatisticsSlot) Statistics { Group statistics[]; };

// Updated
const uint kAll = 0;
const uint kPainted = 2;

bool takes_idle_bands();  // Those with no gradient.
// These are called in this order.
void fetch_state(uint splat);
void take_constant_band(vec3 gradient);
void take_band(uint splat, uint group, Group values, Group gradients);
void take_core(uint splat, Core values, Core gradients);

void observe_splat(uint splat, ScreenAxes axes, BlendSums sums) {
  Footprint footprint = {};
  footprint.conic = axes.conic;
  footprint.depth = axes.point.z;
  vec4 a = statistics[splat][0], b = statistics[splat][1];
  SplatStatistics s = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  observe(s, footprint, sums, frame_camera(), frame.nearest);
  statistics[splat] = Group(s.views, s.painted_views, s.gradient, s.absolute_gradient, s.weight,
                            s.error, s.peak_weight, s.peak_nearness);
}

// Gives the gradient of the offset from the camera to the splat.
vec3 backpropagate_bands(uint splat, StoredBands bands, vec3 offset, bool painted,
                         vec3 grad_colour) {
  int degree = int(frame.sh_degree);
  ShBasis basis = sh_basis(offset, painted ? degree : 0);
  ShBasis grad_basis = {};
  UNROLL for (uint group = 0; group < kMaxBandGroups; ++group) {
    if (group >= band_groups(frame.sh_degree)) continue;
    Group values = widen(kParameters, kCoreGroups + group, bands[group]);
    Group gradients = kZeros;
    UNROLL for (uint k = 0; k < 8; ++k) {
      uint index = 8 * group + k;
      if (index >= band_values(3)) continue;
      gradients[k / 4][k % 4] = basis[1 + index / 3] * grad_colour[index % 3];
      grad_basis[1 + index / 3] += values[k / 4][k % 4] * grad_colour[index % 3];
    }
    take_band(splat, group, values, gradients);
  }
  return painted ? sh_basis_backward(offset, degree, grad_basis) : vec3(0);
}

bool is_in_free_space(Geometry splat) {
  int cell = probed_cell(splat, frame_camera(), frame.free_test.xyz, frame.free_reach);
  int row = cell / kFreeCells;
  return cell >= 0 && has(frame.free_rows[row / 4][row % 4], cell % kFreeCells);
}

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  if (splat >= frame.splats) return;
  bool visible = is_visible(splat);
  if (!visible && frame.updated != kAll) return;
  BlendSums sums = {};
  if (visible) sums = read_sums(splat, 1 / (3 * float(pixel_count())));
  bool painted = sums.weight > 0;
  if (sums.weight != 0) clear_sums(splat);
  bool updated = painted || frame.updated != kPainted;
  bool observed = visible && frame.observe != 0;
  if (!updated && !observed) return;

  Core core = load_core(kParameters, splat);
  bool has_bands = updated && (painted || takes_idle_bands());
  StoredBands bands = fetch_bands(splat, has_bands ? frame.sh_degree : 0);
  if (updated) fetch_state(splat);
  Geometry grad = {};
  if (painted || observed) {
    ScreenAxes axes = screen_axes(core.geometry, frame_camera());
    if (painted) grad = geometry_gradient(core.geometry, axes, sums);
    if (painted && kPass == 1) grad = sum_of(grad, surface[splat].geometry);
    if (observed) observe_splat(splat, axes, sums);
  }
  if (!updated) return;

  if (has_bands) {
    take_constant_band(kShConstant * sums.grad_colour);
    vec3 offset = core.geometry.mean - frame.eye.xyz;
    grad.mean += backpropagate_bands(splat, bands, offset, painted, sums.grad_colour);
  }
  if (frame.opacity_weight != 0 || frame.scale_weight != 0) {
    add_regularisers(core.geometry, frame.opacity_weight, frame.scale_weight, grad);
  }
  if (painted && frame.free_test.w > 0 && is_in_free_space(core.geometry)) {
    add_free_space_cost(core.geometry, frame.free_test.xyz, frame.free_test.w * sums.weight, grad);
  }
  take_core(splat, core, Core(grad, kShConstant * sums.grad_colour));
}
