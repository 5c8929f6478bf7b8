#include "raster/vulkan/executor.h"

#include <algorithm>

#include "base/errors.h"
#include "base/ranges.h"
#include "gpu/vulkan/instance.h"
#include "gpu/vulkan/precompiler.h"
#include "raster/vulkan/frames.h"
#include "raster/vulkan/population.h"
#include "raster/vulkan/submitter.h"

namespace splat::vulkan {
namespace {

// Some of `auto` depends on more than the table's order.
Backend resolve_for(const Adapter& adapter, Backend chosen) {
  const auto refuse = [&](const Choice& choice, std::string_view feature) {
    if (!holds(chosen, choice)) return;
    throw usage_error("backend.{} = {} needs {}, which {} does not offer", choice.option,
                      choice.variant, feature, adapter.device.name);
  };
  if (!adapter.half_arithmetic) refuse({"forward", "f16"}, "half-precision arithmetic");
  if (!adapter.float_atomics) {
    refuse({"deterministic", "false"}, "floating-point atomics");
    chosen["deterministic"] = "true";
  }
  return resolve(chosen, EngineKind::vulkan);
}

class VulkanExecutor final : public DevicePopulation {
 public:
  VulkanExecutor(Gpu& gpu, const Backend& resolved, size_t max_bytes)
      : DevicePopulation(gpu, resolved, max_bytes) {
    workspace_.hold(kPlanSlot, kPlanCapacity * sizeof(Frame));
    workspace_.hold(kOutcomeSlot, kPlanCapacity * sizeof(Totals));
  }

  [[nodiscard]] int sh_degree() const override { return store_.sh_degree(); }
  void set_splats(const Splats& splats) override { store_.set(splats); }
  Splats splats() override { return store_.splats(); }
  void restore(const TrainingState& state) override { store_.restore(state); }
  TrainingState save() override { return store_.save(); }

  [[nodiscard]] bool has_room_for(std::span<const View> views) const override {
    const Memory& memory = workspace_.memory;
    const size_t bytes = photo_bytes(views);
    const size_t pixels = most_pixels(views);
    const size_t streamed = splats_beside(pixels * sizeof(Rgba8), pixels, aim.sh_degree);
    return bytes <= std::min(memory.limit() / 2, memory.largest_buffer()) &&
           splats_beside(bytes, pixels, aim.sh_degree) >= std::min(aim.splats, streamed);
  }

  void set_views(std::span<const View> views, bool resident) override {
    views_ = views;
    most_pixels_ = most_pixels(views);
    photo_starts_.clear();
    workspace_.release(kPhotoSlot, kPhotoSlot + 1);
    workspace_.hold(kPhotoSlot, resident ? photo_bytes(views) : most_pixels_ * sizeof(Rgba8));
    if (!resident) return;
    uint32_t start = 0;
    for (const View& view : views) {
      photo_starts_.push_back(start);
      workspace_.queue.upload<Rgba8>(workspace_[kPhotoSlot], view.pixels().photo->pixels, start);
      start += view.pixel_count();
    }
    workspace_.queue.finish();
  }

  void prepare(const Recipe& recipe) override {
    DevicePopulation::prepare(recipe);
    planned_ = kept_for(recipe);
    // The last kernels of a step are the slowest to compile.
    Selection untouched = options;
    std::vector<Kernel> kernels;
    for (const Launch& launch : list_launches(store_, untouched, recipe)) {
      kernels.insert(kernels.begin(), launch.kernel);
    }
    std::ranges::copy(edit_kernels(), std::back_inserter(kernels));
    precompiler_.emplace(workspace_.gpu(), std::move(kernels));
  }

  std::vector<Outcome> run(const Job& job, std::span<const Task> tasks) override {
    tasks = tasks.first(std::min(tasks.size(), submitter_.most_steps(job)));
    store_.keep(kept_for(job.recipe));
    Extent extent;
    std::vector<Frame> plan;
    for (const Task& task : tasks) {
      last_ = frame_of(job, task, store_.count(), store_.antialiased());
      last_.position = plan.size();
      if (job.recipe.has_photo && !photo_starts_.empty())
        last_.photo = photo_starts_[task.step.view];
      plan.push_back(last_);
      extent.tiles = std::max<size_t>(extent.tiles, last_.tiles);
      extent.pixels = std::max(extent.pixels, last_pixels());
    }
    const size_t most = most_pairs(job.recipe, extent.tiles);
    make_room(kPairsPerSplat * store_.capacity(), most);
    extent.pairs = pair_capacity_;
    for (Frame& frame : plan) frame.pair_capacity = pair_capacity_;
    hold_buffers(workspace_, store_, options.backend(), job.recipe, extent);
    Queue& queue = workspace_.queue;
    queue.upload<Frame>(workspace_[kPlanSlot], plan);
    queue.now().zero(workspace_[kControlSlot]);
    queue.now().zero(workspace_[kOutcomeSlot]);
    for (int layer = 0; layer < kCallerLayers; ++layer) {
      if (job.given[layer] == nullptr) continue;
      queue.upload<float>(workspace_[kCanvasSlot], {job.given[layer], 3 * last_pixels()},
                          (layer * kLayerPlanes + kGivenPlane) * last_pixels());
    }

    const std::vector<Totals> totals = submitter_.run(
        job, tasks.size(),
        [&](size_t i) {
          if (!job.recipe.has_photo || !photo_starts_.empty()) return;
          queue.upload<Rgba8>(workspace_[kPhotoSlot],
                              views_[tasks[i].step.view].pixels().photo->pixels);
        },
        pair_capacity_);
    std::vector<Outcome> done;
    for (const Totals& each : totals) {
      if (each.pairs > pair_capacity_) {
        make_room_for_view(each.pairs, most);
        break;
      }
      done.push_back(outcome_of(each, job, tasks[done.size()]));
    }
    return done;
  }

  void read(int layer, float* values) override {
    read_picture<Vec3f>(layer, {reinterpret_cast<Vec3f*>(values), last_pixels()});
  }

  Photo read_photo() override {
    Photo photo(last_.width, last_.height);
    read_picture<Rgba8>(kColourLayer, photo.pixels);
    return photo;
  }

  Splats read_gradients() override { return store_.read(kPlain); }

  TileLists read_tile_lists() override {
    std::vector<Tile> tiles(last_.tiles);
    workspace_.queue.download<Tile>(tiles, workspace_[kTileSlot]);
    TileLists lists{{0}, {}};
    for (const Tile& tile : tiles) lists.offsets.push_back(lists.offsets.back() + tile.size);
    std::vector<uint32_t> listings(lists.offsets.back());
    workspace_.queue.download<uint32_t>(listings, workspace_[kListingSlot]);
    for (const Tile& tile : tiles) {
      for (const uint32_t listing : std::span(listings).subspan(tile.begin, tile.size)) {
        lists.splats.push_back(listing >> kPatchesPerTile);
      }
    }
    return lists;
  }

  [[nodiscard]] std::set<std::string> kernels_launched() const override {
    return submitter_.kernels_launched();
  }
  [[nodiscard]] size_t peak_bytes() const override { return workspace_.memory.peak(); }

  [[nodiscard]] size_t splat_limit(int sh_degree) const override {
    return splats_beside(bytes_of(workspace_[kPhotoSlot]), most_pixels_, sh_degree);
  }

 private:
  // The most that can train beside so many bytes of photos, of which the largest has `pixels`.
  [[nodiscard]] size_t splats_beside(size_t photos, size_t pixels, int sh_degree) const {
    // The canvas, and pairs for splats that fill the view many times over.
    constexpr size_t kBytesPerPixel = kCanvasPlanes * sizeof(float) + 64;
    // Projection, sums, tile lists and a policy's arrays.
    constexpr size_t kWorkingBytesPerSplat = 290;
    constexpr size_t kWidestWorkingRow = 2 * kSumCount * sizeof(uint32_t);
    const Memory& memory = workspace_.memory;
    const auto scratch = [&](Work work) {
      return scratch_bytes(options.backend(), {.work = work}, pixels / kTileSize / kTileSize);
    };
    const size_t notes_per_splat =
        kPairsPerSplat * (scratch(Work::update).per_pair - scratch(Work::draw).per_pair);
    const size_t fixed = photos + scratch(Work::update).fixed +
                         pixels * (kBytesPerPixel + surface_bytes_.per_pixel) + (2U << 20U);
    const size_t in_memory = (memory.limit() - std::min(fixed, memory.limit())) /
                             (store_.bytes_per_splat(sh_degree, std::max(planned_, store_.kept())) +
                              kWorkingBytesPerSplat + notes_per_splat + surface_bytes_.per_splat);
    const size_t in_one_buffer =
        memory.largest_buffer() /
        std::max(store_.row_bytes(kParameters, sh_degree), kWidestWorkingRow);
    return std::min(in_memory, in_one_buffer / kCapacityStep * kCapacityStep);
  }

  [[nodiscard]] size_t last_pixels() const {
    return static_cast<size_t>(last_.width) * last_.height;
  }

  // That a buffer can hold.
  [[nodiscard]] size_t most_pairs(const Recipe& recipe, size_t tiles) const {
    const auto [per_pair, fixed] = scratch_bytes(options.backend(), recipe, tiles);
    const size_t largest = workspace_.memory.largest_buffer();
    return (largest - std::min(fixed, largest)) / per_pair;
  }

  void make_room(size_t pairs, size_t most) {
    pair_capacity_ = std::min(std::max(pair_capacity_, pairs), most);
  }

  void make_room_for_view(size_t pairs, size_t most) {
    make_room(pairs + pairs / 2, most);
    if (pairs <= pair_capacity_) return;
    throw work_error(
        "a view has {} pairs of a splat and a tile, and the largest buffer of {} holds {}; lower "
        "--max-splats or use --downscale",
        pairs, workspace_.adapter().device.name, pair_capacity_);
  }

  template <class Value>
  void read_picture(int layer, std::span<Value> pixels) {
    const Buffer scratch = workspace_.hold(kScratchSlot, pixels.size_bytes());
    workspace_.launch(
        {"read_picture"},
        {.first = layer * kLayerPlanes, .code = std::is_same_v<Value, Rgba8> ? 1U : 0U},
        pixels.size());
    workspace_.queue.download(pixels, scratch);
  }

  Submitter submitter_{workspace_, store_, options};
  std::span<const View> views_;
  std::vector<uint32_t> photo_starts_;  // In pixels. Empty if photos arrive one at a time.
  Kept planned_ = Kept::band_moments;
  size_t most_pixels_ = 0;
  size_t pair_capacity_ = 0;
  Frame last_{};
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
  if (!best_first.empty()) return mapped(best_first, &Adapter::device);
  return {{.kind = EngineKind::vulkan,
           .unavailable = instance().handle == nullptr ? instance().unavailable
                                                       : "no Vulkan driver found a device"}};
}

std::unique_ptr<Executor> make_executor(const EngineRequest& request, const Device& device) {
  const Adapter& adapter = adapters()[*device.index];
  const Backend resolved = resolve_for(adapter, request.backend);
  return std::make_unique<VulkanExecutor>(Gpu::of(adapter), resolved, request.max_memory_bytes);
}

}  // namespace splat::vulkan
