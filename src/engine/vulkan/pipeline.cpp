#include "engine/vulkan/pipeline.h"

#include <algorithm>

namespace splat::vulkan {
namespace {

class StepRecorder {
 public:
  StepRecorder(Recording& commands, const Store& store, Selection& options, const Recipe& recipe)
      : commands_(commands),
        store_(store),
        options_(options),
        recipe_(recipe),
        packed_(recipe.work != Work::render && options.is("dtype", "packed")) {}

  void draw() {
    commands_.enter(Stage::project);
    commands_.dispatch({"begin_step"}, {}, 1);
    run(with_sprites(store_.kernel("project")), kSplatGrid);
    commands_.enter(Stage::bin);
    run(with_sprites({"emit_pairs"}), kSplatGrid);
    commands_.dispatch({"lay_out_tiles"}, {}, 1);
    run(with_sprites({"emit_pairs"}), kSplatGrid, {.code = 1});
    commands_.enter(Stage::sort);
    run({"sort_tiles"}, kTileGrid);
    commands_.enter(Stage::blend);
    run(with_sprites(recipe_.work == Work::render ? Kernel{"forward_f32"}
                                                  : pass_of(shader_for("forward"), 1)),
        kPatchGrid);
  }

  void differentiate() {
    commands_.enter(Stage::loss);
    if (recipe_.compares) run(pass_of("compare", 0), kPixelGrid);
    find_loss();
    if (recipe_.compares) run(pass_of("compare", 1), kPixelGrid);
    commands_.enter(Stage::blend_backward);
    run(with_sprites({shader_for("backward") + (fixed_point() ? "" : "_float")}), kPatchGrid);
  }

  void update() {
    commands_.enter(Stage::update);
    options_.use("state");
    if (recipe_.poses) run(with_sums("sum_poses"), kSplatGrid);
    run(with_sums(recipe_.work == Work::training ? "update" : "write_gradients"), kSplatGrid);
  }

 private:
  void find_loss() {
    if (recipe_.ssim_taps == 0) {
      run({"pointwise_loss"}, kPixelGrid);
      return;
    }
    const bool separable = options_.is("ssim", "separable");
    for (uint32_t pass = 0; pass < (separable ? 4 : 1); ++pass) {
      Kernel kernel = pass_of(shader_for("ssim"), pass);
      kernel.constants[kTapsId] = recipe_.ssim_taps;
      run(kernel, separable ? kPixelGrid : kLossGrid);
    }
  }

  // A variant's shader is named after it and its option.
  std::string shader_for(const std::string& option) {
    return option + "_" + std::string(options_.use(option));
  }
  bool fixed_point() { return options_.is("deterministic", "true"); }

  [[nodiscard]] Kernel with_sprites(Kernel kernel) const {
    kernel.constants[kPackedId] = packed_ ? 1 : 0;
    return kernel;
  }
  Kernel with_sums(std::string shader) {
    Kernel kernel = store_.kernel(std::move(shader));
    kernel.constants[kFixedPointId] = fixed_point() ? 1 : 0;
    return kernel;
  }
  void run(const Kernel& kernel, uint32_t grid, const Arguments& arguments = {}) {
    commands_.dispatch_indirect(kernel, store_.arguments(arguments), grid);
  }

  Recording& commands_;
  const Store& store_;
  Selection& options_;
  Recipe recipe_;
  bool packed_;
};

}  // namespace

void hold_buffers(Workspace& workspace, const Store& store, const Backend& backend,
                  const Recipe& recipe, const Extent& extent) {
  constexpr size_t kWord = sizeof(uint32_t);
  const size_t splats = store.capacity();
  workspace.hold(kBoxSlot, splats * sizeof(uvec2));
  workspace.hold(kDepthSlot, splats * kWord);
  workspace.hold(kWideSlot, 2 * splats * sizeof(uvec4));
  workspace.hold(kNarrowSlot, (holds(backend, {"dtype", "packed"}) ? 2 : 1) * splats * kWord);
  workspace.hold(kTileSlot, extent.tiles * sizeof(Tile));
  workspace.hold(kListingSlot, extent.pairs * kWord);

  size_t scratch = extent.pairs * kScratchBytesPerPair;
  if (recipe.work == Work::gradients) {
    scratch = std::max(scratch, splats * store.row_bytes(kPlain, store.sh_degree()));
  }
  workspace.hold(kScratchSlot, scratch);

  size_t planes = 3;
  if (recipe.work != Work::render) {
    planes = kCanvasPlanes + (holds(backend, {"ssim", "separable"}) ? kSeparablePlanes : 0);
    const size_t words = holds(backend, {"deterministic", "true"}) ? 2 : 1;
    workspace.hold(kSumSlot, splats * kSumCount * words * kWord);
  }
  workspace.hold(kCanvasSlot, planes * extent.pixels * sizeof(float));
}

void record_step(Recording& commands, const Store& store, Selection& options,
                 const Recipe& recipe) {
  StepRecorder step(commands, store, options, recipe);
  step.draw();
  commands.cut();
  if (recipe.work == Work::render) return;
  step.differentiate();
  commands.cut();
  step.update();
  commands.cut();
}

}  // namespace splat::vulkan
