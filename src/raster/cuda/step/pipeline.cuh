// Everything that a stage needs in order to launch its kernels.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "gpu/cuda/queue.cuh"
#include "math/median_depth.h"
#include "raster/cuda/step/frame.cuh"
#include "raster/cuda/step/projected.cuh"
#include "raster/cuda/step/sums.cuh"
#include "raster/cuda/step/variants.cuh"
#include "raster/cuda/store/store.cuh"
#include "raster/step_order.h"

namespace splat::cuda {

inline constexpr uint32_t kTilePixels = kTileSize * kTileSize;

inline constexpr uint32_t kNoTile = 0xffffffffU;

struct alignas(16) Turn {
  uint32_t tile;
  Range list;
};

// As TileLists, but of listings.
struct Tiles {
  uint32_t* offsets;
  uint32_t* listings;
  const Turn* order;  // Null if tiles take their turns as they are numbered.

  // For any turn under Limits::tiles. Past the frame's, or on an overflow, the tile is kNoTile.
  [[nodiscard]] __device__ Turn in_turn(Context context, uint32_t turn) const {
    const bool idle = (turn >= context.frame().tiles) | context.overflowed();
    const Turn found =
        order != nullptr ? order[turn] : Turn{turn, {offsets[turn], offsets[turn + 1]}};
    return idle ? Turn{kNoTile} : found;
  }
};

// One layer: planes of `plane` values, indexed by Frame::pixel.
struct Canvas {
  float* colour;    // Red, green and blue.
  float* gradient;  // Of the summed loss, by colour.
  float* transmittance;
  uint32_t* depth_used;  // How far into its list a pixel's last contributor is, counting from 1.
  size_t plane;
  bool has_background;

  [[nodiscard]] __device__ Vec3f background(const Frame& frame) const {
    return has_background ? frame.objective.background : Vec3f{};
  }
  [[nodiscard]] __device__ Vec3f load(const float* planes, uint32_t pixel) const {
    return {planes[pixel], planes[plane + pixel], planes[2 * plane + pixel]};
  }
  __device__ void store(float* planes, uint32_t pixel, Vec3f value) const {
    planes[pixel] = value.x;
    planes[plane + pixel] = value.y;
    planes[2 * plane + pixel] = value.z;
  }
};

// The splats that coloured each patch, nearest first. A patch has room for its tile's whole list.
struct Contributors {
  uint32_t* listings;

  [[nodiscard]] __device__ uint32_t* list(Range tile, uint32_t patch) const {
    return listings + static_cast<size_t>(tile.begin) * kPatchesPerTile +
           static_cast<size_t>(patch) * (tile.end - tile.begin);
  }
};

// What grids and buffers are sized for. The counts of a step are on the device.
struct Limits {
  uint32_t pairs = 0;
  uint32_t tiles = 1;
  int width = 1;
  int height = 1;

  // Makes room for a picture of that size.
  void hold(int columns, int rows) {
    tiles = std::max<uint32_t>(tiles, divide_up(columns, kTileSize) * divide_up(rows, kTileSize));
    width = std::max(width, columns);
    height = std::max(height, rows);
  }
  auto operator<=>(const Limits&) const = default;
};

struct Pipeline;
using StageCode = void (*)(Pipeline&);

// Recorded steps, by their recipe, their number, whether they are timed, and their grids.
struct Recordings {
  std::map<std::tuple<Recipe, size_t, bool, Limits>, Graph> graphs;
  size_t generation = 0;  // Of the workspace that they refer to.
};

// The most steps in one round trip to the device.
inline constexpr size_t kPlanCapacity = 1000;

// A step starts from control->frame.
struct Pipeline final : Card, Kernels {
  Pipeline(size_t max_bytes, bool half_state)
      : Card(max_bytes, "lower --max-splats, use --downscale"),
        store(memory, queue, workspace, half_state) {}

  Store store;
  Buffer<Control> control = memory.allocate<Control>(1);
  Buffer<Frame> plan = memory.allocate<Frame>(kPlanCapacity + 1);
  Buffer<Totals> totals = memory.allocate<Totals>(kPlanCapacity);
  Recordings recordings;
  Limits limits;
  Recipe recipe;
  Selection* options = nullptr;

  // For a kernel that awaits the earlier ones.
  Grid as_chosen(Grid grid) { return {grid.blocks, grid.threads, options->is("launch", "early")}; }
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Context, Parameters...), Grid grid, const Arguments&... arguments) {
    queue.launch(kernel, as_chosen(grid), Context{control.get(), limits.pairs}, arguments...);
  }
  // Runs the chosen variant of an option.
  void run(std::string_view option);
  // Likewise, with that layer in place of the colour.
  void run_on(int layer, std::string_view option);

  void enter(Stage stage) override;
  void project() override { run("culling"); }
  void bin() override { run("tile_sort"); }
  void blend(int layer) override;
  void run_stages() override;
  void photometric_loss() override { run("loss_path"); }
  void weigh_by_trust() override;
  void run_stages_backward() override;
  void take_given(int layer) override;
  void blend_backward(int layer) override;
  void sum_pose_gradient() override;
  void write_gradients() override;
  void update() override { run("optimizer"); }

  // Depths and normals need more than half precision. See segments.cuh.
  bool is_segmented(int layer) { return options->is("forward", "tensor") && layer == kColourLayer; }
  // See arrears.cuh.
  bool defers_bands() {
    return recipe.work == Work::update && options->is("optimizer", "lazy") && recipe.bands_coast;
  }
  Projected projected(int layer);
  Projected projected() { return projected(layer_in_hand); }
  Canvas canvas(int layer);
  Canvas canvas() { return canvas(layer_in_hand); }
  Vec3f* given(int layer);
  // Three planes for the render before the image stages, and between steps for a picture to read.
  float* spare_planes() { return workspace.get<float>("spare_planes", 3 * plane()); }
  [[nodiscard]] size_t plane() const { return static_cast<size_t>(limits.tiles) * kTilePixels; }
  Sums sums();
  // Null if only the colour is drawn.
  SurfaceGradient<float>* surface();
  uint32_t* tile_offsets() { return workspace.get<uint32_t>("tile_offsets", limits.tiles + 1); }
  // These three are sized by limits.pairs, which the option `binning` may change within a step.
  Tiles tiles();
  // Two words for each pair, free for the sort to use. Contributors take them over afterwards.
  Word64* pair_scratch() { return workspace.get<Word64>(kScratch, size_t{2} * limits.pairs); }
  Contributors contributors() { return {reinterpret_cast<uint32_t*>(pair_scratch())}; }

  const Turn* tile_order = nullptr;  // Set by the option `tile_order`.
  int layer_in_hand = kColourLayer;
  // If set, `sum_pose_gradient` leaves each splat's share here in place of their sum.
  ScreenGradient<float>* screen_gradients = nullptr;
};

// Submits the recipe's step a number of times.
using SubmissionCode = void (*)(Pipeline&, size_t times);
// Launches them kernel by kernel.
void launch_at_pace(Pipeline& pipeline, size_t times, Pace pace);

// What was drawn for this frame. `values` may lie on the host or on the card.
void read_layer(Pipeline& pipeline, const Frame& frame, int layer, float* values);
Photo read_photo(Pipeline& pipeline, const Frame& frame);
void read_medians(Pipeline& pipeline, const Frame& frame, const Medians& out);

}  // namespace splat::cuda
