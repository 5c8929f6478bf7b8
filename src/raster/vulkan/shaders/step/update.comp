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

float direction_after(float gradient, inout float first, inout float second) {
  Adam adam = {frame.beta1, frame.beta2, frame.epsilon, frame.first_correction,
               frame.second_correction};
  adam_accumulate(adam, gradient, first, second);
  return adam_direction(adam, first, second);
}

// Steps the first `live` values of a group, and stores their moments.
Group adam(uint splat, uint group, uint live, Group values, Group gradients, Group rates) {
  Group first = load_group(kFirstMoments, splat, group);
  Group second = load_group(kSecondMoments, splat, group);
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

void take_band(uint splat, uint group, Group values, Group gradients) {
  uint live = band_values(frame.sh_degree) - 8 * group;
  Group rates = Group(vec4(frame.band_rate), vec4(frame.band_rate));
  uint at = kCoreGroups + group;
  store_group(kParameters, splat, at, adam(splat, at, live, values, gradients, rates),
              dither_for(splat, at));
}

void take_core(uint splat, Core values, Core gradients) {
  Core core = core_of(adam(splat, 0, 8, group_of(values, 0), group_of(gradients, 0),
                           Group(frame.core_rates[0], frame.core_rates[1])),
                      adam(splat, 1, 6, group_of(values, 1), group_of(gradients, 1),
                           Group(frame.core_rates[2], frame.core_rates[3])));
  if (frame.noise != 0) {
    core.geometry.mean +=
        position_noise(core.geometry, frame.noise, random_at(frame.random, splat));
  }
  store_core(kParameters, splat, core);
}
