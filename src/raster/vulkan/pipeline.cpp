#include "raster/vulkan/pipeline.h"

#include <algorithm>
#include <bit>

namespace splat::vulkan {
namespace {

// A pair's key and a copy for the sort, or later its place among each patch's contributors.
constexpr size_t kListBytesPerPair = 16;
// Each patch's pixels, and its place in the queue.
constexpr size_t kSegmentBytes = size_t{kPatchesPerTile} * (kPatchPixels + 1) * sizeof(vec4);

bool has_segments(const Backend& backend, const Recipe& recipe) {
  return !recipe.standard && holds(backend, {"forward", "segments"});
}

// Whether other layers list their contributors in the scratch buffer, ahead of the segments' notes.
bool shares_scratch(const Recipe& recipe) { return recipe.layers != bit(kColourLayer); }

class StepLister final : Kernels {
 public:
  StepLister(const Store& store, Selection& options, const Recipe& recipe)
      : store_(store),
        options_(options),
        recipe_(recipe),
        packed_(!recipe.standard && options.is("dtype", "packed")),
        segmented_(has_segments(options.backend(), recipe)) {}

  std::vector<Launch> list() && {
    queue_step(*this, recipe_);
    return std::move(launches_);
  }

 private:
  void enter(Stage stage) override { stage_ = stage; }

  void project() override {
    run({"begin_step"}, std::nullopt, {.first = sizeof(Frame) / sizeof(uvec4)});
    run(with_sprites(store_.kernel("project")), kSplatGrid);
  }

  void bin() override {
    run(with_sprites({"emit_pairs"}), kEmitGrid);
    run({"lay_out_tiles"}, std::nullopt);
    run(with_sprites({"emit_pairs"}), kEmitGrid, {.code = 1});
    enter(Stage::sort);
    run({"sort_tiles"}, kSortGrid);
  }

  void blend(int layer) override {
    if (layer != kColourLayer) run(with_sprites(store_.kernel("recolour", layer)), kSplatGrid);
    // Pass 1 also keeps what the backward pass needs.
    const bool is_plain = recipe_.standard || (segmented_ && layer != kColourLayer);
    const Kernel kernel = pass_of(is_plain ? "forward_f32" : shader_for("forward"),
                                  recipe_.work == Work::draw ? 0 : 1);
    run(with_sprites(kernel, layer), kPatchGrid, segment_arguments());
  }

  void run_stages() override { compare(0); }
  void run_stages_backward() override { compare(recipe_.terms != 0 ? 2 : 1); }
  void compare(uint32_t pass) {
    run(pass_of("stages", pass), kPixelGrid, {.first = recipe_.layers, .code = recipe_.stages});
  }

  void photometric_loss() override {
    if (recipe_.ssim_window == 0) {
      run({"pointwise_loss"}, kPixelGrid);
      return;
    }
    const bool separable = options_.is("ssim", "separable");
    for (uint32_t pass = 0; pass < (separable ? 4 : 1); ++pass) {
      Kernel kernel = pass_of(shader_for("ssim"), pass);
      kernel.constants[kTapsId] = recipe_.ssim_window;
      run(kernel, separable ? kPixelGrid : kLossGrid);
    }
  }

  void weigh_by_trust() override { run({"weigh_by_trust"}, kCellGrid); }

  void take_given(int layer) override {
    run({"take_given"}, kPixelGrid,
        {.first = layer * kLayerPlanes, .code = recipe_.grades(layer) ? 1U : 0U});
  }

  void blend_backward(int layer) override {
    const std::string whole_lists = shader_for("backward");
    const std::string sums = fixed_point() ? "" : "_float";
    if (segmented_ && layer == kColourLayer) {
      run(with_sprites({"backward_segments" + sums}), kSegmentGrid, segment_arguments());
    } else {
      run(with_sprites({whole_lists + sums}, layer), kPatchGrid);
    }
    if (layer == kColourLayer) return;
    run(with_sums("take_layer_sums", layer), kSplatGrid,
        {.code = recipe_.layers < bit(layer + 1) ? 1U : 0U});
  }

  // In these three, pass 1 adds what the other layers gave.
  void sum_pose_gradient() override { run(with_surface("sum_poses"), kSplatGrid); }
  void write_gradients() override { run(with_surface("write_gradients"), kSplatGrid); }
  void update() override {
    Kernel kernel = with_surface("update");
    kernel.constants[kSharesMomentsId] = recipe_.shares_moments ? 1 : 0;
    run(kernel, kSplatGrid);
  }
  Kernel with_surface(std::string shader) {
    options_.use("state");
    return with_sums(std::move(shader), recipe_.layers == bit(kColourLayer) ? 0 : 1);
  }

  // A variant's shader is named after it and its option.
  std::string shader_for(const std::string& option) {
    return option + "_" + std::string(options_.use(option));
  }
  bool fixed_point() { return options_.is("deterministic", "true"); }
  [[nodiscard]] Arguments segment_arguments() const {
    return {.code = shares_scratch(recipe_) ? 1U : 0U};
  }

  [[nodiscard]] Kernel with_sprites(Kernel kernel, int layer = kColourLayer) const {
    kernel.constants[kLayerId] = layer;
    kernel.constants[kPackedId] = packed_ ? 1 : 0;
    return kernel;
  }
  Kernel with_sums(std::string shader, uint32_t pass) {
    Kernel kernel = store_.kernel(std::move(shader), pass);
    kernel.constants[kFixedPointId] = fixed_point() ? 1 : 0;
    return kernel;
  }
  void run(const Kernel& kernel, std::optional<uint32_t> grid, const Arguments& arguments = {}) {
    launches_.push_back({stage_, kernel, grid, store_.arguments(arguments)});
  }

  const Store& store_;
  Selection& options_;
  Recipe recipe_;
  bool packed_;
  bool segmented_;
  Stage stage_ = Stage::project;
  std::vector<Launch> launches_;
};

}  // namespace

ScratchBytes scratch_bytes(const Backend& backend, const Recipe& recipe, size_t tiles) {
  if (recipe.work == Work::draw || !has_segments(backend, recipe)) return {kListBytesPerPair, 0};
  const size_t lists = shares_scratch(recipe) ? 2 : 1;
  return {lists * kListBytesPerPair + divide_up<size_t>(kSegmentBytes, kSegmentLength),
          tiles * kSegmentBytes};
}

void hold_buffers(Workspace& workspace, const Store& store, const Backend& backend,
                  const Recipe& recipe, const Extent& extent) {
  constexpr size_t kWord = sizeof(uint32_t);
  const size_t splats = store.capacity();
  workspace.hold(kBoxSlot, splats * sizeof(uvec2));
  workspace.hold(kDepthSlot, splats * kWord);
  const size_t layers = std::bit_width(recipe.layers);
  workspace.hold(kWideSlot, layers * 2 * splats * sizeof(uvec4));
  workspace.hold(kNarrowSlot,
                 layers * (holds(backend, {"dtype", "packed"}) ? 2 : 1) * splats * kWord);
  workspace.hold(kTileSlot, extent.tiles * sizeof(Tile));
  workspace.hold(kListingSlot, extent.pairs * kWord);

  const auto [per_pair, fixed] = scratch_bytes(backend, recipe, extent.tiles);
  size_t scratch = extent.pairs * per_pair + fixed;
  if (recipe.work == Work::gradients) {
    scratch = std::max(scratch, splats * store.row_bytes(kPlain, store.sh_degree()));
  }
  workspace.hold(kScratchSlot, scratch);

  size_t planes = (layers - 1) * kLayerPlanes + 3;
  if (recipe.work != Work::draw) {
    planes = recipe.compares() || recipe.given != 0 ? layers * kLayerPlanes : kCanvasPlanes;
    if (holds(backend, {"ssim", "separable"}))
      planes = kLayerCount * kLayerPlanes + kSeparablePlanes;
    const size_t words = holds(backend, {"deterministic", "true"}) ? 2 : 1;
    workspace.hold(kSumSlot, splats * kSumCount * words * kWord);
    if (layers > 1) workspace.hold(kSurfaceSlot, splats * kSurfaceBytes);
  }
  workspace.hold(kCanvasSlot, planes * extent.pixels * sizeof(float));
}

std::vector<Launch> list_launches(const Store& store, Selection& options, const Recipe& recipe) {
  return StepLister(store, options, recipe).list();
}

void record_step(Recording& commands, std::span<const Launch> launches) {
  std::optional<Stage> stage;
  for (const Launch& launch : launches) {
    if (launch.stage != stage) {
      stage = launch.stage;
      if (stage == Stage::loss || stage == Stage::update) commands.cut();
      commands.enter(launch.stage);
    }
    if (launch.grid) {
      commands.dispatch_indirect(launch.kernel, launch.arguments,
                                 offsetof(Control, grids) + *launch.grid * sizeof(uvec4));
    } else {
      commands.dispatch(launch.kernel, launch.arguments, 1);
    }
  }
  commands.barrier();
  commands.cut();
}

}  // namespace splat::vulkan
