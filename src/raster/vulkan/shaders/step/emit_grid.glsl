// How emit_pairs deals out its work. Each thread brings a splat or, if it is one of a workgroup's
// last, a span of step/spans.glsl.

const uint kEmitSpans = 16;
const uint kEmitSplats = kThreads - kEmitSpans;

// A few large splats still spread over the GPU.
uint emit_workgroups(uint splats, uint tiles) {
  return max(divide_up(splats, kEmitSplats), min(tiles, 512));
}
