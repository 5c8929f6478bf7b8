// Masks and exposure, as in raster/comparison.h. Pass 0 turns the render into what the photo would
// show, and pass 1 takes the loss's gradient back through that.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/frame.glsl"
#include "common/totals.glsl"
#include "step/canvas.glsl"

layout(local_size_x = kThreads) in;

bool ignores(vec4 photo) { return frame.masked != 0 && photo.a == 0 && photo.r != 0; }

bvec3 clipped(vec3 seen, vec4 photo) {
  const float kFull = 254.5 / 255;
  return bvec3(uvec3(greaterThan(min(photo.rgb, photo.a), vec3(kFull))) &
               uvec3(greaterThanEqual(seen, vec3(1))));
}

void main() {
  uint place = workgroup() * kThreads + lane();
  vec3 in_photo = vec3(0);
  vec3 in_render = vec3(0);
  if (place < pixel_count()) {
    vec4 photo = photo_at(place);
    vec3 seen = load_rgb(kColourPlane, place);
    if (kPass == 0) {
      vec3 backdrop = (1 - photo.a) * frame.background.rgb;
      if (frame.exposure != 0) {
        seen = frame.gain.rgb * (seen - backdrop) + backdrop;
        seen = mix(seen, vec3(1), clipped(seen, photo));
      }
      if (ignores(photo)) seen = frame.background.rgb;
      store_rgb(kColourPlane, place, seen);
      in_photo = photo.a * photo.rgb;
      in_render = seen - backdrop;
    } else {
      vec3 grad = load_rgb(kGradientPlane, place);
      if (frame.exposure != 0) grad = mix(frame.gain.rgb * grad, vec3(0), clipped(seen, photo));
      store_rgb(kGradientPlane, place, ignores(photo) ? vec3(0) : grad);
    }
  }
  if (kPass == 0 && frame.exposure != 0) {
    add_to_totals(kPhotoTotals, in_photo);
    add_to_totals(kRenderTotals, in_render);
  }
}
