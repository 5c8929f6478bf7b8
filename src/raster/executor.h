// What a device supplies to an Engine.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "math/median_depth.h"
#include "model/splats.h"
#include "raster/population.h"
#include "raster/selection.h"
#include "raster/step.h"
#include "raster/step_order.h"

namespace splat {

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
  double idle_seconds = 0;  // The device waiting for the host.
  uint64_t visible = 0;     // Splats.
  uint64_t pairs = 0;       // Of a splat and a tile.
};

// For each layer, height × width × 3 values, or null. For CUDA they may lie on the card.
template <class Float>
using LayerArrays = std::array<Float*, kCallerLayers>;

// The layers that are not null.
template <class Float>
uint32_t layers_of(const LayerArrays<Float>& arrays) {
  uint32_t layers = 0;
  for (int layer = 0; layer < kCallerLayers; ++layer) layers |= arrays[layer] ? bit(layer) : 0;
  return layers;
}

// A GPU's first guess at the pairs of a splat and a tile that a view will have.
inline constexpr size_t kPairsPerSplat = 4;

// The model that training is to grow. No splats stand for as many as will fit.
struct Aim {
  size_t splats = 0;
  int sh_degree = 0;
};

// What the steps of one run share.
struct Job {
  Recipe recipe;
  Objective objective{};
  LayerArrays<const float> given{};  // The gradients of Recipe::given, for a run of one step.
  Profile* profile = nullptr;        // Receives the stages' times.
};

// One step of it. Step::view names the photo, if the recipe has one.
struct Task {
  Camera camera;
  Vec3f background;
  Step step;
};

struct Outcome {
  LossValue loss;
  uint64_t pairs = 0;
  uint64_t visible = 0;  // Counted only for a profile.
};

// Keeps the splats on one device, and runs steps there. Its arguments have been checked.
class Executor : public Population {
 public:
  explicit Executor(Backend backend) : options(std::move(backend)) {}

  Selection options;
  Aim aim;

  // Called by any thread before it uses the device.
  virtual void activate() {}

  [[nodiscard]] virtual int sh_degree() const = 0;
  // Moments and statistics start at zero.
  virtual void set_splats(const Splats& splats) = 0;
  virtual Splats splats() = 0;
  virtual void restore(const TrainingState& state) = 0;
  virtual TrainingState save() = 0;

  // Whether these photos should stay on the device, beside the splats of the aim.
  [[nodiscard]] virtual bool has_room_for(std::span<const View> /*views*/) const { return false; }
  // They outlive their use. Each step asks its view for the pixels, unless `resident`.
  virtual void set_views(std::span<const View> views, bool resident) = 0;
  // Says that steps of this recipe are to come.
  virtual void prepare(const Recipe& recipe) {
    constexpr SurfaceBytes kTwoMoreLayers{128, 104};
    constexpr SurfaceBytes kThreeMoreLayers{164, 156};
    surface_bytes_ = recipe.layers == bit(kColourLayer) ? SurfaceBytes{} : kTwoMoreLayers;
    if (has(recipe.layers, kPlaneLayer)) surface_bytes_ = kThreeMoreLayers;
  }

  // Runs the first tasks, and waits for them. It stops short of a step whose pairs of a splat and a
  // tile do not fit: that step has changed nothing, and there is now room for it. It also
  // stops short of a photo that it cannot get, and throws PhotoError only if it has run nothing.
  virtual std::vector<Outcome> run(const Job& job, std::span<const Task> tasks) = 0;

  // What the last step left.
  virtual void read(int layer, float* values) = 0;
  virtual Photo read_photo() = 0;
  // See Engine::render_medians.
  virtual void read_medians(const Medians& /*out*/) {
    throw Error("this engine draws no median depth");
  }
  virtual Splats read_gradients() = 0;
  virtual TileLists read_tile_lists() = 0;

  // Of a GPU: a name for each kernel that a step has run.
  [[nodiscard]] virtual std::set<std::string> kernels_launched() const { return {}; }
  [[nodiscard]] virtual size_t peak_bytes() const = 0;
  // The most splats that can train on the current views within the memory limit.
  [[nodiscard]] virtual size_t splat_limit(int sh_degree) const = 0;

 protected:
  // What `splat_limit` is to allow for the layers other than the colour.
  struct SurfaceBytes {
    size_t per_splat = 0, per_pixel = 0;
  } surface_bytes_;
};

// Whether `fetch` got the photos of the tasks that come after so many others of a run.
template <class Fetch>
bool has_photos(size_t others, const Fetch& fetch) {
  try {
    fetch();
    return true;
  } catch (const PhotoError&) {
    if (others == 0) throw;
    return false;
  }
}

// Runs every task, so that no pair is ever dropped.
inline std::vector<Outcome> run_all(Executor& executor, const Job& job,
                                    std::span<const Task> tasks) {
  std::vector<Outcome> done;
  while (done.size() < tasks.size()) {
    const std::vector<Outcome> more = executor.run(job, tasks.subspan(done.size()));
    done.insert(done.end(), more.begin(), more.end());
  }
  return done;
}

}  // namespace splat
