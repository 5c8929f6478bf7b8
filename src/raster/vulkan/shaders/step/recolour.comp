// Gives layer kPass its sprites, a thread per splat.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "step/projected.glsl"

layout(local_size_x = kSplatThreads) in;

void main() {
  uint splat = workgroup() * kSplatThreads + lane();
  if (splat >= frame.splats || !is_visible(splat)) return;
  Sprite sprite = decode(load_sprite(splat));
  sprite.colour =
      colour_in_layer(int(kPass), load_core(kParameters, splat).geometry, frame_camera());
  store_sprite(kPass * frame.splats + splat, sprite);
}
