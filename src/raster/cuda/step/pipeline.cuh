// Everything that a stage needs in order to launch its kernels.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "raster/cuda/runtime/variants.cuh"
#include "raster/cuda/step/frame.cuh"
#include "raster/cuda/step/projected.cuh"
#include "raster/cuda/step/sums.cuh"
#include "raster/cuda/store/store.cuh"

namespace splat::cuda {

inline constexpr uint32_t kTilePixels = kTileSize * kTileSize;

// As TileLists, but of listings.
struct Tiles {
  uint32_t* offsets;
  uint32_t* listings;
  const uint32_t* order;  // Block b takes tile order[b]; null for tile b.

  [[nodiscard]] __device__ uint32_t of_block() const {
    return order != nullptr ? order[blockIdx.x] : blockIdx.x;
  }
  [[nodiscard]] __device__ Range list(uint32_t tile) const {
    return {offsets[tile], offsets[tile + 1]};
  }
};

// Planes of `plane` values, indexed by Frame::pixel.
struct Canvas {
  float* colour;    // Red, green and blue.
  float* gradient;  // Of the summed loss, by colour.
  float* transmittance;
  uint32_t* depth_used;  // How far into its list a pixel's last contributor is, counting from 1.
  size_t plane;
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

// Recorded steps, by their kind, their number, whether they are timed, and their grids.
struct Recordings {
  std::map<std::tuple<uintptr_t, size_t, bool, Limits>, Graph> graphs;
  size_t generation = 0;  // Of the workspace that they refer to.
};

// The most steps in one round trip to the device.
inline constexpr size_t kPlanCapacity = 1000;

struct Pipeline {
  Pipeline(size_t max_bytes, bool half_state)
      : memory(max_bytes), store(memory, queue, workspace, half_state) {}

  Memory memory;
  Queue queue;
  Workspace workspace{memory, queue.stream()};
  Store store;
  Buffer<Control> control = memory.allocate<Control>(1);
  Buffer<Frame> plan = memory.allocate<Frame>(kPlanCapacity + 1);
  Buffer<Outcome> outcomes = memory.allocate<Outcome>(kPlanCapacity);
  Recordings recordings;
  Limits limits;
  Objective objective;  // Decides which kernels a step launches; each frame has its own copy.
  bool masked = false;  // Whether the photos carry marks.
  Selection* options = nullptr;

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Context, Parameters...), Grid grid, const Arguments&... arguments) {
    queue.launch(kernel, grid, Context{control.get(), limits.pairs}, arguments...);
  }
  // Runs the chosen variant of an option.
  void run(std::string_view option);

  Projected projected();
  Sums sums();
  Canvas canvas();
  uint32_t* tile_offsets() { return workspace.get<uint32_t>("tile_offsets", limits.tiles + 1); }
  // These three are sized by limits.pairs, which the option `binning` may change within a step.
  Tiles tiles();
  // Two words for each pair, free for the sort to use. Contributors take them over afterwards.
  Word64* pair_scratch() { return workspace.get<Word64>(kScratch, size_t{2} * limits.pairs); }
  Contributors contributors() { return {reinterpret_cast<uint32_t*>(pair_scratch())}; }

  const uint32_t* tile_order = nullptr;  // Set by the option `tile_order`.
};

// Submits `step` a number of times.
using SubmissionCode = void (*)(Pipeline&, StageCode step, size_t times);

// The parts of a step, which starts from control->frame.
void draw(Pipeline& pipeline);           // Projection to the blended image.
void differentiate(Pipeline& pipeline);  // The loss, back to each splat's sums.
void finish(Pipeline& pipeline);         // Files the outcome and loads the plan's next frame.
void train_step(Pipeline& pipeline);     // All of these, with the update.
void render_step(Pipeline& pipeline);    // Only `draw` and `finish`.

// The picture that `draw` left for this frame.
Image read_render(Pipeline& pipeline, const Frame& frame);
Photo read_photo(Pipeline& pipeline, const Frame& frame);

// Launches steps kernel by kernel.
void launch_at_pace(Pipeline& pipeline, StageCode step, size_t times, Pace pace);

}  // namespace splat::cuda
