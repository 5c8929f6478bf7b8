// Projection backward, SH backward and Adam in one kernel. Gradients never leave registers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/random.glsl"
#include "step/backpropagate.glsl"

// A hash of the step, the splat and the group.
uvec4 dither_for(uint splat, uint group) {
  uvec4 bits = frame.random.x + (splat * 32 + group * 4 + uvec4(0, 1, 2, 3)) * 0x9e3779b9u;
  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits ^ bits >> 16;
}

Adam frame_adam() {
  return Adam(frame.beta1, frame.beta2, frame.epsilon, frame.first_correction,
              frame.second_correction, frame.lookahead);
}

float direction_after(float gradient, inout float first, inout float second) {
  adam_accumulate(frame_adam(), gradient, first, second);
  return adam_direction(frame_adam(), looking_ahead(frame_adam(), gradient, first), second);
}

struct Moments {
  Stored first, second;
};

Moments fetch_moments(uint splat, uint group) {
  return Moments(fetch_group(kFirstMoments, splat, group),
                 fetch_group(kSecondMoments, splat, group));
}

// Steps the first `live` values of a group, and stores their moments.
Group adam(uint splat, uint group, uint live, Group values, Group gradients, Moments moments,
           Group rates) {
  Group first = widen(kFirstMoments, group, moments.first);
  Group second = widen(kSecondMoments, group, moments.second);
  UNROLL for (uint i = 0; i < 2; ++i) {
    bvec4 moves = lessThan(4 * i + uvec4(0, 1, 2, 3), uvec4(live));
    vec4 g = gradients[i], m = first[i], v = second[i];
    vec4 direction = {direction_after(g.x, m.x, v.x), direction_after(g.y, m.y, v.y),
                      direction_after(g.z, m.z, v.z), direction_after(g.w, m.w, v.w)};
    first[i] = mix(first[i], m, moves);
    second[i] = mix(second[i], v, moves);
    values[i] = mix(values[i], values[i] - rates[i] * direction, moves);
  }
  store_group(kFirstMoments, splat, group, first, dither_for(splat, group));
  store_group(kSecondMoments, splat, group, second, dither_for(splat, group));
  return values;
}

// Whether the higher bands go by the constant band's second moment.
layout(constant_id = kSharesMomentsId) const bool kSharesMoments = false;

Moments core_moments[kCoreGroups];
vec3 shared_rates;

bool takes_idle_bands() { return !kSharesMoments; }

void fetch_state(uint splat) {
  core_moments = Moments[](fetch_moments(splat, 0), fetch_moments(splat, 1));
}

void take_constant_band(vec3 gradient) {
  if (!kSharesMoments) return;
  vec3 second = core_of(widen(kSecondMoments, 0, core_moments[0].second),
                        widen(kSecondMoments, 1, core_moments[1].second))
                    .constant_band;
  float unused = 0;
  UNROLL for (uint i = 0; i < 3; ++i) adam_accumulate(frame_adam(), gradient[i], unused, second[i]);
  shared_rates = frame.band_rate * shared_band_scale(frame_adam(), gradient, second);
}

void take_band(uint splat, uint group, Group values, Group gradients) {
  uint at = kCoreGroups + group;
  if (kSharesMoments) {
    UNROLL for (uint k = 0; k < 8; ++k) values[k / 4][k % 4] -=
        shared_rates[(8 * group + k) % 3] * gradients[k / 4][k % 4];
    store_group(kParameters, splat, at, values, dither_for(splat, at));
    return;
  }
  uint live = band_values(frame.sh_degree) - 8 * group;
  Group rates = Group(vec4(frame.band_rate), vec4(frame.band_rate));
  values = adam(splat, at, live, values, gradients, fetch_moments(splat, at), rates);
  store_group(kParameters, splat, at, values, dither_for(splat, at));
}

void take_core(uint splat, Core values, Core gradients) {
  float reach = distance_factor(values.geometry.mean - frame.eye.xyz, frame.means_unit);
  Core core =
      core_of(adam(splat, 0, 8, group_of(values, 0), group_of(gradients, 0), core_moments[0],
                   Group(frame.core_rates[0] * vec4(vec3(reach), 1), frame.core_rates[1])),
              adam(splat, 1, 6, group_of(values, 1), group_of(gradients, 1), core_moments[1],
                   Group(frame.core_rates[2], frame.core_rates[3])));
  if (frame.noise != 0) {
    core.geometry.mean +=
        position_noise(core.geometry, frame.noise, random_at(frame.random, splat));
  }
  store_core(kParameters, splat, core);
}
