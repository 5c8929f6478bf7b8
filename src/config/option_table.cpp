#include "config/options.h"

namespace splat {

std::span<const Option> options() {
  using enum EngineKind;
  using enum Effect;
  // clang-format off
  static const std::vector<Option> table{
    {"submission", "How a step's kernels reach the GPU.", {
      {"graph", "Steps are recorded once and replayed, several to a launch.", {cuda, vulkan}},
      {"chained", "Kernels are launched one by one, with no wait inside a step.", {cuda, vulkan}},
      {"per_stage", "The host waits after forward, backward and the optimiser.", {cuda, vulkan}},
      {"per_kernel", "The host waits after every kernel.", {cuda, vulkan}}},
     "parity reads gradients outside the training loop, which is what gets submitted"},
    {"launch", "When a kernel may start.", {
      {"early", "While the last one ends; it then waits on the GPU. Needs sm_90 or later.", {cuda}},
      {"in_turn", "Once the last one has ended.", {cuda}}}},
    {"loss_path", "Where the loss and its gradient are computed.", {
      {"gpu", "On the GPU.", {cuda}},
      {"host", "The render goes to the host and the gradient comes back.", {cuda}}}},
    {"ssim", "How the GPU computes the loss.", {
      {"tile", "One on-chip kernel gives the image gradient, skipping plain background.", {cuda, vulkan}},
      {"separable", "Row and column passes through memory.", {cuda, vulkan}}}},
    {"culling", "How splats outside the view are rejected.", {
      {"splat", "Each splat is tested.", {cuda}},
      {"cluster", "A box around each run of 32 splats is tested first.", {cuda}}}},
    {"emit_pairs", "How a splat finds its tiles.", {
      {"spans", "As `simd`, but a large splat's tiles are dealt out in spans over the whole GPU.", {cuda}},
      {"simd", "The exact test, with a block's warps sharing out its splats' tiles.", {cuda}},
      {"stop_the_pop", "An exact test of the ellipse against each tile of its box.", {cuda, cpu}},
      {"box", "Every tile of the bounding box.", {cuda, cpu}, binning}}},
    {"tile_sort", "How each tile's list is put in depth order.", {
      {"tile_counting", "Count, scan, scatter, then sort each tile on chip. A tile above 4,096 entries takes a slower exact path.", {cuda}},
      {"depth_then_tile", "Radix-sort splats by depth, then pairs by the tile bits alone.", {cuda}},
      {"global_radix", "Radix-sort pairs by 64-bit tile and depth keys.", {cuda}}}},
    {"scan", "How binning's prefix sums are taken.", {
      {"device_flat", "By one block.", {cuda}},
      {"device_hierarchical", "By many blocks, in two passes. `auto` picks this for the radix sorts, whose scans are long.", {cuda}},
      {"host", "By the host.", {cuda}}}},
    {"binning", "Where pair buffers come from.", {
      {"resident", "They are kept, with room to spare; an overflow grows them and repeats the step.", {cuda}},
      {"per_iter_alloc", "Each step reads the pair count back and allocates for it.", {cuda}}}},
    {"tile_order", "The order in which tiles are handed to the GPU's cores.", {
      {"longest_first", "A queue with the longest lists first.", {cuda}},
      {"row_major", "As they lie in the image.", {cuda}}}},
    {"dtype", "How a projected splat is stored.", {
      {"fp32", "36 bytes of single precision.", {cuda, vulkan}},
      {"packed", "22 bytes: an fp32 centre, with conic, colour and opacity in half precision.", {cuda, vulkan}, numbers}}},
    {"forward", "How splats are composited into a pixel's colour.", {
      {"tensor", "By matrix products on tensor cores, with half-precision colours and weights, until under 0.4% of the light is left. The backward pass then takes a list's segments side by side. Depths and normals are composited as by `f32`. Needs sm_80 or later.", {cuda}, numbers},
      {"segments", "The same in single precision, without tensor cores.", {vulkan}, numbers},
      {"f32", "One after another, in single precision.", {cuda, vulkan}},
      {"f16", "Likewise, but summed in half precision, two pixels to an instruction. Not every Vulkan device has it.", {cuda, vulkan}, numbers}}},
    {"backward", "How pixels' gradients are summed into a splat's.", {
      {"tensor", "Matrix products on tensor cores, from bfloat16 terms. Needs sm_80 or later.", {cuda}, numbers},
      {"transposed", "Terms go through shared memory, and each thread sums two rows of pixels for one splat.", {vulkan}},
      {"simd", "A reduction within each warp or subgroup.", {cuda, vulkan}},
      {"tg", "A reduction within each block.", {cuda}},
      {"original", "Atomic additions from every pixel.", {cuda}}}},
    {"raster_backward_range", "Which of a tile's splats the backward pass walks.", {
      {"contributors", "Those that the forward pass listed as colouring a warp's pixels.", {cuda}},
      {"last_contributor", "All up to the last that coloured a pixel.", {cuda, cpu}},
      {"full_range", "All.", {cuda, cpu}}}},
    {"raster_backward_sparse", "Whether the backward pass looks for splats to skip.", {
      {"warp_any", "It skips a splat that no lane touches.", {cuda}},
      {"off", "It does the work for every splat that it walks.", {cuda}}}},
    {"optimizer", "How projection backward, SH backward and Adam are run.", {
      {"lazy", "As `fused`. But with `adam.updated = all` and `adam.bands = own`, the SH bands of a splat that painted nothing are not written until it next does. It is drawn as if they had been, so only rounding and the effect of `adam.epsilon` differ.", {cuda}, numbers},
      {"fused", "As one kernel: parameter gradients never reach memory.", {cuda}},
      {"separate", "Gradients are written out, and Adam reads them back.", {cuda}}},
     "parity reads gradients, and this option only changes how they are applied"},
    {"state", "How Adam's moments and the higher SH bands are stored.", {
      {"half", "Moments in bfloat16 and bands in half precision, rounded stochastically.", {cuda, vulkan}, numbers},
      {"fp32", "In single precision.", {cuda, vulkan}}}},
    {"target_cache", "Whether the photos stay on the GPU.", {
      {"true", "They do. `auto` picks this if they take at most half of the memory limit, leave room for the splat budget and, with Vulkan, fit in one buffer.", {cuda, vulkan}},
      {"false", "They stream from the host, a few steps ahead.", {cuda, vulkan}}}},
    {"fast_math", "Whether blending and Adam use approximate exponentials, roots and reciprocals.", {
      {"true", "They do.", {cuda, cpu}, numbers},
      {"false", "They do not.", {cuda, cpu}}}},
    {"deterministic", "Whether one seed always gives the same bytes.", {
      {"false", "Gradients are summed by floating-point atomics, in any order. Not every Vulkan device has them.", {cuda, vulkan}},
      {"true", "Sums do not depend on the order of threads.", {cuda, vulkan, cpu, reference}}},
     {}, "it is chosen for repeatability"},
    {"profile", "Whether training times each stage, for metrics.json.", {
      {"false", "It does not.", {cuda, vulkan, cpu}},
      {"true", "It does.", {cuda, vulkan, cpu}}},
     "it only reads clocks", "it is chosen to measure, not to save time"},
  };
  // clang-format on
  return table;
}

std::span<const Conflict> conflicts() {
  constexpr std::string_view kGraph = "a recorded graph cannot wait for the host";
  constexpr std::string_view kSegments =
      "segments are walked by their contributors, and summed on tensor cores";
  constexpr std::string_view kInOrder = "a radix sort needs each splat's pairs together";
  constexpr std::string_view kChained = "a chained step never waits for the host";
  // clang-format off
  static const std::vector<Conflict> table{
    {{"submission", "graph"}, {"loss_path", "host"}, kGraph},
    {{"submission", "graph"}, {"scan", "host"}, kGraph},
    {{"submission", "graph"}, {"binning", "per_iter_alloc"}, kGraph},
    {{"submission", "chained"}, {"loss_path", "host"}, kChained},
    {{"submission", "chained"}, {"scan", "host"}, kChained},
    {{"submission", "chained"}, {"binning", "per_iter_alloc"}, kChained},
    {{"emit_pairs", "spans"}, {"tile_sort", "depth_then_tile"}, kInOrder},
    {{"emit_pairs", "spans"}, {"tile_sort", "global_radix"}, kInOrder},
    {{"optimizer", "lazy"}, {"deterministic", "true"}, "the bands also catch up whenever the host looks, which depends on the clock"},
    {{"ssim", "tile"}, {"loss_path", "host"}, "the host's loss runs separable passes"},
    {{"forward", "tensor"}, {"dtype", "packed"}, "the matrix products read the conic in single precision"},
    {{"forward", "tensor"}, {"backward", "simd"}, kSegments},
    {{"forward", "tensor"}, {"backward", "tg"}, kSegments},
    {{"forward", "tensor"}, {"backward", "original"}, kSegments},
    {{"forward", "tensor"}, {"raster_backward_range", "last_contributor"}, kSegments},
    {{"forward", "tensor"}, {"raster_backward_range", "full_range"}, kSegments},
    {{"forward", "tensor"}, {"raster_backward_sparse", "warp_any"}, kSegments},
    {{"forward", "segments"}, {"backward", "simd"}, "a segment's terms are summed through shared memory"},
    {{"raster_backward_range", "contributors"}, {"backward", "tg"},
     "a block can only reduce a list that all of its warps walk"},
    {{"raster_backward_range", "contributors"}, {"raster_backward_sparse", "warp_any"},
     "every listed contributor is touched, so there is nothing to skip"},
  };
  // clang-format on
  return table;
}

}  // namespace splat
