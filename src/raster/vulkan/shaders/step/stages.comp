// The mask, the image stages and the loss terms, a thread per pixel. Pass 0 is forward, pass 1 is
// backward, and pass 2 adds the terms to that. arguments.first and code are the sets of layers and
// of stages.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/totals.glsl"
#include "step/canvas.glsl"

layout(local_size_x = kThreads) in;

vec3 drawn(int layer, uint place) {
  return has(arguments.first, layer) ? load_rgb(layer * kLayerPlanes, place) : vec3(0);
}

Rendered rendered(ivec2 pixel) {
  uint place = place_of(clamp(pixel, ivec2(0), ivec2(frame.width, frame.height) - 1));
  return rendered_of(load_rgb(kRenderPlane, place), drawn(kDepthLayer, place),
                     drawn(kNormalLayer, place), drawn(kPlaneLayer, place));
}

void store_gradient(int layer, uint place, vec3 grad) {
  if (has(arguments.first, layer)) store_rgb(layer * kLayerPlanes + kGradientPlane, place, grad);
}

float add_terms(ivec2 p, Pixel at, inout Rendered grad) {
  TermWeights weights;
  UNROLL for (int i = 0; i < kTermCount; ++i) weights.of[i] = frame.terms[i].x;
  Neighbourhood around = {rendered(p), rendered(p - ivec2(1, 0)), rendered(p + ivec2(1, 0)),
                          rendered(p - ivec2(0, 1)), rendered(p + ivec2(0, 1))};
  float sum = sum_terms(weights, 3, around, at, grad);
  store_gradient(kDepthLayer, place_of(p), depth_layer_of(grad));
  store_gradient(kPlaneLayer, place_of(p), plane_layer_of(grad));
  store_gradient(kNormalLayer, place_of(p), grad.normal);
  return sum;
}

void main() {
  uint place = workgroup() * kThreads + lane();
  StageValues parameters;
  UNROLL for (int i = 0; i < kImageStageCount; ++i) parameters.of[i] = frame.stages[i].xyz;
  StageValues grad_parameters = {};
  vec3 in_photo = vec3(0);
  vec3 in_render = vec3(0);
  float terms = 0;
  if (place < pixel_count()) {
    ivec2 pixel = ivec2(place % frame.width, place / frame.width);
    vec4 bytes = vec4(uvec4(photos[frame.photo + place]) >> uvec4(0, 8, 16, 24) & 0xff);
    Pixel at = pixel_at(pixel.x, pixel.y, frame_camera(), bytes.rgb, bytes.a, frame.background.rgb,
                        frame.masked != 0);
    if (kPass == 0) {
      vec3 render = load_rgb(kColourPlane, place);
      vec3 seen = stages_forward(arguments.code, parameters, render, at);
      store_rgb(kRenderPlane, place, render);
      store_rgb(kColourPlane, place, seen);
      in_photo = at.alpha * at.photo;
      in_render = seen - at.backdrop;
    } else {
      Rendered grad = {};
      grad.colour = stages_backward(arguments.code, parameters, load_rgb(kRenderPlane, place), at,
                                    load_rgb(kGradientPlane, place), grad_parameters);
      if (kPass == 2) terms = add_terms(pixel, at, grad);
      store_rgb(kGradientPlane, place, grad.colour);
    }
  }
  if (kPass == 0 && arguments.code != 0) {
    add_to_totals(kPhotoTotals, in_photo);
    add_to_totals(kRenderTotals, in_render);
  }
  if (kPass == 2) add_to_totals(kTermTotals, vec3(terms, 0, 0));
  UNROLL for (int i = 0; i < kImageStageCount; ++i) {
    if (kPass != 0 && has(arguments.code, i))
      add_to_totals(kStageTotals + 3 * i, grad_parameters.of[i]);
  }
}
