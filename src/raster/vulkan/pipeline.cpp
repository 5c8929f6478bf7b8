#include "raster/vulkan/pipeline.h"

#include <algorithm>
#include <optional>

namespace splat::vulkan {
namespace {

// One kernel of a step.
struct Launch {
  Stage stage;
  Kernel kernel;
  std::optional<uint32_t> grid;  // One of Control's. Without it, one workgroup writes Control.
  Arguments arguments{};
};

class StepLister {
 public:
  StepLister(const Store& store, Selection& options, const Recipe& recipe)
      : store_(store),
        options_(options),
        recipe_(recipe),
        packed_(recipe.work != Work::render && options.is("dtype", "packed")) {}

  std::vector<Launch> list() && {
    draw();
    if (recipe_.work != Work::render) {
      differentiate();
      update();
    }
    return std::move(launches_);
  }

 private:
  void draw() {
    stage_ = Stage::project;
    run({"begin_step"}, std::nullopt);
    run(with_sprites(store_.kernel("project")), kSplatGrid);
    stage_ = Stage::bin;
    run(with_sprites({"emit_pairs"}), kEmitGrid);
    run({"lay_out_tiles"}, std::nullopt);
    run(with_sprites({"emit_pairs"}), kEmitGrid, {.code = 1});
    stage_ = Stage::sort;
    run({"sort_tiles"}, kTileGrid);
    stage_ = Stage::blend;
    run(with_sprites(recipe_.work == Work::render ? Kernel{"forward_f32"}
                                                  : pass_of(shader_for("forward"), 1)),
        kPatchGrid);
  }

  void differentiate() {
    stage_ = Stage::loss;
    if (recipe_.compares) run(pass_of("compare", 0), kPixelGrid);
    find_loss();
    if (recipe_.compares) run(pass_of("compare", 1), kPixelGrid);
    stage_ = Stage::blend_backward;
    run(with_sprites({shader_for("backward") + (fixed_point() ? "" : "_float")}), kPatchGrid);
  }

  void update() {
    stage_ = Stage::update;
    options_.use("state");
    if (recipe_.poses) run(with_sums("sum_poses"), kSplatGrid);
    run(with_sums(recipe_.work == Work::training ? "update" : "write_gradients"), kSplatGrid);
  }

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
  void run(const Kernel& kernel, std::optional<uint32_t> grid, const Arguments& arguments = {}) {
    launches_.push_back({stage_, kernel, grid, store_.arguments(arguments)});
  }

  const Store& store_;
  Selection& options_;
  Recipe recipe_;
  bool packed_;
  Stage stage_ = Stage::project;
  std::vector<Launch> launches_;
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
  std::optional<Stage> stage;
  for (const Launch& launch : StepLister(store, options, recipe).list()) {
    if (launch.stage != stage) {
      stage = launch.stage;
      if (stage == Stage::loss || stage == Stage::update) commands.cut();
      commands.enter(launch.stage);
    }
    if (launch.grid) {
      commands.dispatch_indirect(launch.kernel, launch.arguments, *launch.grid);
    } else {
      commands.dispatch(launch.kernel, launch.arguments, 1);
    }
  }
  commands.barrier();
  commands.cut();
}

std::vector<Kernel> step_kernels(const Store& store, Selection options, const Recipe& recipe) {
  std::vector<Kernel> kernels;
  for (Launch& launch : StepLister(store, options, recipe).list()) {
    kernels.push_back(std::move(launch.kernel));
  }
  return kernels;
}

}  // namespace splat::vulkan
