#include "raster/vulkan/vulkan_engine.h"

#include <fmt/format.h>

#include <algorithm>

#include "raster/checks.h"
#include "raster/comparison.h"
#include "raster/depth.h"
#include "raster/vulkan/frames.h"
#include "raster/vulkan/photos.h"
#include "raster/vulkan/population.h"
#include "raster/vulkan/runner.h"
#include "raster/vulkan/runtime/instance.h"
#include "raster/vulkan/runtime/precompiler.h"
#include "splat/error.h"

namespace splat::vulkan {
namespace {

// Some of `auto` depends on more than the table's order.
Backend resolve_for(const Adapter& adapter, Backend chosen) {
  const auto refuse = [&](const Choice& choice, std::string_view feature) {
    if (!holds(chosen, choice)) return;
    throw UsageError(fmt::format("backend.{} = {} needs {}, which {} does not offer", choice.option,
                                 choice.variant, feature, adapter.device.name));
  };
  if (!adapter.half_arithmetic) refuse({"forward", "f16"}, "half-precision arithmetic");
  if (!adapter.float_atomics) {
    refuse({"deterministic", "false"}, "floating-point atomics");
    chosen["deterministic"] = "true";
  }
  return resolve(chosen, EngineKind::vulkan);
}

class VulkanEngine final : public DevicePopulation {
 public:
  VulkanEngine(Gpu& gpu, const EngineRequest& request, const Backend& resolved)
      : DevicePopulation(gpu, request.max_memory_bytes, resolved.at("state") == "half"),
        options_(resolved),
        cache_is_open_(!request.backend.contains("target_cache")) {}

  [[nodiscard]] EngineKind kind() const override { return EngineKind::vulkan; }
  [[nodiscard]] const Backend& backend() const override { return options_.backend(); }

  void set_splats(const Splats& splats) override {
    splat::check(splats);
    store_.set(splats);
  }
  Splats splats() override { return store_.splats(); }
  void restore(const TrainingState& state) override {
    splat::check(state);
    store_.restore(state);
  }
  TrainingState save() override { return store_.save(); }

  void set_views(std::span<const View> views) override {
    splat::check(views);
    if (cache_is_open_) {
      const size_t room =
          std::min(workspace_.memory.limit() / 2, workspace_.memory.largest_buffer());
      options_.choose("target_cache", photo_bytes(views) <= room ? "true" : "false");
    }
    cameras_.clear();
    photos_ = Photos(workspace_, with_marks(views), options_.is("target_cache", "true"));
    masked_ = any_masked(views);
    for (const View& view : views) cameras_.push_back(view.camera);
  }

  void set_objective(const Objective& objective) override {
    splat::check(objective);
    objective_ = objective;
    // The last kernels of a step are the slowest to compile.
    std::vector<Kernel> kernels = step_kernels(store_, options_, recipe(Work::training, objective));
    std::ranges::reverse(kernels);
    std::ranges::copy(edit_kernels(), std::back_inserter(kernels));
    precompiler_.emplace(workspace_.gpu(), std::move(kernels));
  }

  std::vector<LossValue> train(std::span<const Step> steps) override {
    return run_steps(steps, options_.is("profile", "true") ? &training_profile_ : nullptr);
  }

  Profile profile(std::span<const Step> steps) override {
    Profile sums;
    run_steps(steps, &sums);
    return sums;
  }

  Image render(const Camera& camera, Vec3f background) override {
    render_unread({&camera, 1}, background);
    return read_picture<Vec3f>(camera);
  }

  Photo render_photo(const Camera& camera, Vec3f background) override {
    render_unread({&camera, 1}, background);
    return read_picture<Rgba8>(camera);
  }

  DepthMap render_depth(const Camera& camera) override {
    splat::check(camera);
    Frame depth = frame(camera, {}, {});
    depth.draws_depth = 1;
    runner_.run({&depth, 1}, {});
    return depth_map(read_picture<Vec3f>(camera));
  }

  void render_unread(std::span<const Camera> cameras, Vec3f background) override {
    std::vector<Frame> frames;
    for (const Camera& camera : cameras) {
      splat::check(camera);
      frames.push_back(frame(camera, {.background = background}, whole_step(0)));
    }
    runner_.run(frames, {});
  }

  Gradients gradients(int view) override {
    const auto [frame, outcome] = inspect(view);
    return {loss_of(outcome, frame), store_.read(kPlain)};
  }

  TileLists tile_lists(int view) override {
    const auto [frame, outcome] = inspect(view);
    std::vector<Tile> tiles(frame.tiles);
    std::vector<uint32_t> listings(outcome.pairs);
    workspace_.queue.download<Tile>(tiles, workspace_[kTileSlot]);
    workspace_.queue.download<uint32_t>(listings, workspace_[kListingSlot]);
    TileLists lists{{0}, {}};
    for (const Tile& tile : tiles) {
      for (const uint32_t listing : std::span(listings).subspan(tile.begin, tile.size)) {
        lists.splats.push_back(listing >> kPatchesPerTile);
      }
      lists.offsets.push_back(lists.splats.size());
    }
    return lists;
  }

  [[nodiscard]] Profile training_profile() const override { return training_profile_; }
  [[nodiscard]] std::set<std::string> variants_run() const override { return options_.used(); }
  [[nodiscard]] size_t peak_device_bytes() const override { return workspace_.memory.peak(); }

  [[nodiscard]] size_t splat_limit(int sh_degree) const override {
    // The canvas, and pairs for splats that fill the view many times over.
    constexpr size_t kBytesPerPixel = kCanvasPlanes * sizeof(float) + 64;
    // Projection, sums, tile lists and a policy's arrays.
    constexpr size_t kWorkingBytesPerSplat = 290;
    constexpr size_t kWidestWorkingRow = 2 * kSumCount * sizeof(uint32_t);
    size_t pixels = 0;
    for (const Camera& camera : cameras_) {
      pixels = std::max(pixels, static_cast<size_t>(camera.width) * camera.height);
    }
    const Memory& memory = workspace_.memory;
    const size_t fixed = bytes_of(workspace_[kPhotoSlot]) + pixels * kBytesPerPixel + (2U << 20U);
    const size_t in_memory = (memory.limit() - std::min(fixed, memory.limit())) /
                             (store_.bytes_per_splat(sh_degree) + kWorkingBytesPerSplat);
    const size_t in_one_buffer =
        memory.largest_buffer() /
        std::max(store_.row_bytes(kParameters, sh_degree), kWidestWorkingRow);
    return std::min(in_memory, in_one_buffer / Store::kCapacityStep * Store::kCapacityStep);
  }

 private:
  [[nodiscard]] Step whole_step(int view) const {
    return {.view = view, .sh_degree = store_.sh_degree()};
  }

  [[nodiscard]] Frame frame(const Camera& camera, const Objective& objective,
                            const Step& step) const {
    return frame_of(camera, objective, step, store_.count(), store_.antialiased());
  }

  [[nodiscard]] Recipe recipe(Work work, const Objective& objective) const {
    const uint32_t taps = objective.loss.ssim != 0 ? objective.loss.window : 0;
    return {work, taps, masked_ || objective.exposure, objective.poses};
  }

  struct Result {
    Frame frame;
    Outcome outcome;
  };

  std::vector<Result> run_views(Work work, const Objective& objective, std::span<const Step> steps,
                                Profile* profile = nullptr) {
    std::vector<Frame> frames;
    for (const Step& step : steps) {
      frames.push_back(frame(corrected(cameras_[step.view], step.correction), objective, step));
      frames.back().photo = photos_.locate(step.view);
      frames.back().masked = masked_ ? 1 : 0;
    }
    Runner::Job job{.recipe = recipe(work, objective), .profile = profile};
    if (photos_.are_streamed()) {
      job.prepare = [&](size_t i) { photos_.deliver(workspace_, steps[i].view); };
    }
    std::vector<Result> results;
    for (const Outcome& outcome : runner_.run(frames, job)) {
      results.push_back({frames[results.size()], outcome});
    }
    return results;
  }

  std::vector<LossValue> run_steps(std::span<const Step> steps, Profile* profile) {
    splat::check(steps, cameras_.size(), store_.sh_degree());
    std::vector<LossValue> losses;
    for (const auto& [frame, outcome] : run_views(Work::training, objective_, steps, profile)) {
      losses.push_back(loss_of(outcome, frame));
      if (profile == nullptr) continue;
      ++profile->steps;
      profile->visible += outcome.visible;
      profile->pairs += outcome.pairs;
    }
    return losses;
  }

  // One view through the training kernels, with no update.
  Result inspect(int view) {
    check_view(view, cameras_.size());
    const Step step = whole_step(view);
    return run_views(Work::gradients,
                     {.background = objective_.background, .loss = objective_.loss}, {&step, 1})
        .front();
  }

  // Of the last frame.
  template <class Pixel>
  Raster<Pixel> read_picture(const Camera& camera) {
    Raster<Pixel> picture(camera.width, camera.height);
    const Buffer scratch = workspace_.hold(kScratchSlot, picture.pixels.size() * sizeof(Pixel));
    workspace_.launch({"read_picture"}, {.code = std::is_same_v<Pixel, Rgba8> ? 1U : 0U},
                      picture.pixels.size());
    workspace_.queue.download<Pixel>(picture.pixels, scratch);
    return picture;
  }

  Selection options_;
  bool cache_is_open_;
  Runner runner_{workspace_, store_, options_};
  Objective objective_;
  std::vector<Camera> cameras_;
  Photos photos_;
  bool masked_ = false;
  Profile training_profile_;
  std::optional<Precompiler> precompiler_;
};

}  // namespace

std::vector<Device> devices() {
  std::vector<Adapter> best_first(adapters().begin(), adapters().end());
  for (Adapter& adapter : best_first) {
    if (adapter.device.unavailable.empty())
      adapter.device.unavailable = known_fault(adapter.device);
  }
  // A GPU that failed its check stays ahead of software, which must not quietly stand in for it.
  std::ranges::stable_sort(best_first, {}, [](const Adapter& adapter) {
    const bool falls_short = !adapters()[*adapter.device.index].device.unavailable.empty();
    return std::tuple{falls_short, adapter.device.emulated, !adapter.device.unavailable.empty(),
                      adapter.rank};
  });
  std::vector<Device> all(best_first.size());
  std::ranges::transform(best_first, all.begin(), &Adapter::device);
  if (!all.empty()) return all;
  return {{.kind = EngineKind::vulkan,
           .unavailable = instance().handle == nullptr ? instance().unavailable
                                                       : "no Vulkan driver found a device"}};
}

std::unique_ptr<Engine> make_engine(const EngineRequest& request, const Device& device) {
  const Adapter& adapter = adapters()[*device.index];
  const Backend resolved = resolve_for(adapter, request.backend);
  return std::make_unique<VulkanEngine>(Gpu::of(adapter), request, resolved);
}

}  // namespace splat::vulkan
