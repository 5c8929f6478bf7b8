#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/options.h"
#include "data/dataset.h"
#include "model/splats.h"
#include "raster/population.h"
#include "raster/stage.h"
#include "raster/step.h"

namespace splat {

struct Gradients {
  LossValue loss;
  Splats splats;
};

// Tiles are kTileSize square, in rows. Tile t lists splats[offsets[t]] to splats[offsets[t + 1]],
// nearest first and then by index.
struct TileLists {
  std::vector<uint32_t> offsets;
  std::vector<uint32_t> splats;
};

// Sums over the steps that were profiled.
struct Profile {
  uint64_t steps = 0;
  std::array<double, kStageNames.size()> stage_seconds{};
  double idle_seconds = 0;  // The device waiting for the host, within and between steps.
  uint64_t visible = 0;     // Splats.
  uint64_t pairs = 0;       // Of a splat and a tile.
};

// Owns the splats, their optimiser state and the photos on one device. Steps, renders and edits are
// finished when they return. One thread at a time may use an engine.
class Engine : public Population {
 public:
  [[nodiscard]] virtual EngineKind kind() const = 0;
  // With nothing left on `auto` that this engine offers.
  [[nodiscard]] virtual const Backend& backend() const = 0;

  // Moments and statistics start at zero.
  virtual void set_splats(const Splats& splats) = 0;
  virtual Splats splats() = 0;
  virtual void restore(const TrainingState& state) = 0;
  virtual TrainingState save() = 0;

  // Steps name views by their place here.
  virtual void set_views(std::span<const View> views) = 0;
  virtual void set_objective(const Objective& objective) = 0;

  // Runs the steps in order and gives the loss of each.
  virtual std::vector<LossValue> train(std::span<const Step> steps) = 0;

  // The standard render at full precision, whatever the backend options say.
  virtual Image render(const Camera& camera, Vec3f background) = 0;
  // The same picture in 8 bits, which is a third as much to fetch.
  virtual Photo render_photo(const Camera& camera, Vec3f background) = 0;
  virtual DepthMap render_depth(const Camera& camera) = 0;
  // The work of `render`, leaving the pictures on the device. For timing.
  virtual void render_unread(std::span<const Camera> cameras, Vec3f background) = 0;

  // One view through the training kernels, with all SH bands and no update.
  virtual Gradients gradients(int view) = 0;
  virtual TileLists tile_lists(int view) = 0;

  // Trains like `train`, timing each stage.
  virtual Profile profile(std::span<const Step> steps) = 0;
  // What `train` has gathered so far with the option `profile` on.
  [[nodiscard]] virtual Profile training_profile() const = 0;
  // "option=variant" for each variant whose own code has run.
  [[nodiscard]] virtual std::set<std::string> variants_run() const = 0;

  [[nodiscard]] virtual size_t peak_device_bytes() const = 0;
  // The most splats that can train on the current views within the memory limit.
  [[nodiscard]] virtual size_t splat_limit(int sh_degree) const = 0;
};

}  // namespace splat
