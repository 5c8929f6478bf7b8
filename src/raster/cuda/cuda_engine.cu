#include "raster/checks.h"
#include "raster/comparison.h"
#include "raster/cuda/cuda_engine.h"
#include "raster/cuda/population.cuh"
#include "raster/cuda/step/corrections.cuh"
#include "raster/cuda/step/runner.cuh"
#include "raster/cuda/step/update.cuh"
#include "raster/cuda/store/photos.cuh"
#include "raster/depth.h"
#include "raster/wrapped_engine.h"
#include "splat/error.h"

namespace splat::cuda {
namespace {

// Some of `auto` depends on more than the table's order.
Backend resolve_for_card(Backend chosen) {
  if (kernel_architecture() < 80 &&
      chosen.try_emplace("backward", "simd").first->second == "tensor") {
    throw UsageError(
        "backend.backward = tensor needs a card of sm_80 or later, and a build for it");
  }
  // The radix sorts scan a count for each splat, far too many for one block.
  if (resolve(chosen, EngineKind::cuda).at("tile_sort") != "tile_counting")
    chosen.try_emplace("scan", "device_hierarchical");
  return resolve(chosen, EngineKind::cuda);
}

// The standard render bins as training does, blends at full precision and lists no contributors.
Backend for_standard_render(Backend backend) {
  std::erase_if(backend, changes_numbers);
  backend.at("raster_backward_range") = "last_contributor";
  // In blending this only leaves out exp2f's care for denormal results, which are all skipped.
  backend["fast_math"] = "true";
  return at_full_precision(backend, EngineKind::cuda);
}

LossValue loss_of(const Outcome& outcome, const Frame& frame) {
  const auto mean = [&](Word64 sum) {
    return total_of(sum) / (3.0 * frame.camera.width * frame.camera.height);
  };
  LossValue loss = weigh(frame.objective.loss, mean(outcome.l1), mean(outcome.l2),
                         1 - mean(outcome.dissimilarity));
  loss.feedback = feedback_of(outcome, frame);
  return loss;
}

class CudaEngine final : public DevicePopulation {
 public:
  CudaEngine(const EngineRequest& request, const Backend& resolved)
      : DevicePopulation(request.max_memory_bytes, resolved.at("state") == "half"),
        options_(resolved),
        cache_is_open_(!request.backend.contains("target_cache")) {
    pipeline_.store.set({});
  }

  [[nodiscard]] EngineKind kind() const override { return EngineKind::cuda; }
  [[nodiscard]] const Backend& backend() const override { return options_.backend(); }

  void set_splats(const Splats& splats) override {
    splat::check(splats);
    pipeline_.store.set(splats);
  }
  Splats splats() override { return pipeline_.store.splats(); }
  void restore(const TrainingState& state) override {
    splat::check(state);
    pipeline_.store.restore(state);
  }
  TrainingState save() override { return pipeline_.store.save(); }

  void set_views(std::span<const View> views) override {
    splat::check(views);
    if (cache_is_open_) {
      options_.choose("target_cache",
                      photo_bytes(views) <= pipeline_.memory.limit() / 2 ? "true" : "false");
    }
    cameras_.clear();
    photos_ = {};
    photos_ = Photos(pipeline_.memory, pipeline_.queue, with_marks(views),
                     options_.is("target_cache", "true"));
    pipeline_.masked = any_masked(views);
    pipeline_.recordings.graphs.clear();
    largest_view_ = {};
    for (const View& view : views) {
      cameras_.push_back(view.camera);
      largest_view_.hold(view.camera.width, view.camera.height);
    }
  }

  void set_objective(const Objective& objective) override {
    splat::check(objective);
    pipeline_.objective = objective;
    pipeline_.recordings.graphs.clear();
  }

  std::vector<LossValue> train(std::span<const Step> steps) override {
    return run_steps(steps, options_.is("profile", "true") ? &training_timer_ : nullptr);
  }

  Profile profile(std::span<const Step> steps) override {
    Timer timer;
    run_steps(steps, &timer);
    return timer.profile;
  }

  Image render(const Camera& camera, Vec3f background) override {
    render_unread({&camera, 1}, background);
    return read_render(pipeline_, runner_.frame(camera, {}, {}));
  }

  Photo render_photo(const Camera& camera, Vec3f background) override {
    render_unread({&camera, 1}, background);
    return read_photo(pipeline_, runner_.frame(camera, {}, {}));
  }

  DepthMap render_depth(const Camera& camera) override {
    splat::check(camera);
    Frame frame = runner_.frame(camera, {}, {});
    frame.draws_depth = true;
    draw_standard({&frame, 1});
    return depth_map(read_render(pipeline_, frame));
  }

  void render_unread(std::span<const Camera> cameras, Vec3f background) override {
    std::vector<Frame> frames;
    for (const Camera& camera : cameras) {
      splat::check(camera);
      frames.push_back(runner_.frame(camera, {.background = background}, whole_step(0)));
    }
    draw_standard(frames);
  }

  Gradients gradients(int view) override {
    Table table{};
    const auto [frame, outcome] = inspect(view, [&] {
      differentiate(pipeline_);
      table = write_gradients(pipeline_);
    });
    return {loss_of(outcome, frame), pipeline_.store.read_full(table)};
  }

  TileLists tile_lists(int view) override {
    const auto [frame, outcome] = inspect(view, [] {});
    TileLists lists{std::vector<uint32_t>(frame.tiles + 1), std::vector<uint32_t>(outcome.pairs)};
    pipeline_.queue.download(lists.offsets.data(), pipeline_.tiles().offsets, lists.offsets.size());
    pipeline_.queue.download(lists.splats.data(), pipeline_.tiles().listings, lists.splats.size());
    std::ranges::transform(lists.splats, lists.splats.begin(), splat_of);
    return lists;
  }

  [[nodiscard]] Profile training_profile() const override { return training_timer_.profile; }
  [[nodiscard]] std::set<std::string> variants_run() const override { return options_.used(); }
  [[nodiscard]] size_t peak_device_bytes() const override { return pipeline_.memory.peak(); }

  [[nodiscard]] size_t splat_limit(int sh_degree) const override {
    // The canvas, and pairs for splats that fill the view many times over.
    constexpr size_t kBytesPerTile = kTilePixels * 8 * sizeof(float) + 16384;
    // Projection, sums, tile lists and a policy's arrays.
    constexpr size_t kWorkingBytesPerSplat = 240;
    const size_t fixed =
        photos_.device_bytes() + largest_view_.tiles * kBytesPerTile + (size_t{2} << 20);
    size_t per_splat = pipeline_.store.bytes_per_splat(sh_degree) + kWorkingBytesPerSplat;
    if (backend().at("deterministic") == "true") per_splat += sizeof(SumList);
    if (backend().at("optimizer") == "separate")
      per_splat += FullLayout::columns(sh_degree) * sizeof(uint4);
    return (pipeline_.memory.limit() - std::min(fixed, pipeline_.memory.limit())) / per_splat;
  }

 private:
  struct Timer {
    Profile profile;
    StageClock clock{};
  };

  [[nodiscard]] Step whole_step(int view) const {
    return {.view = view, .sh_degree = pipeline_.store.sh_degree()};
  }

  void draw_standard(std::span<const Frame> frames) {
    runner_.run(standard_, frames, {.submit = [&](size_t /*first*/, size_t count) {
                  for (size_t i = 0; i < count; i += kStepsPerBatch) {
                    standard_.code<SubmissionCode>("submission")(
                        pipeline_, render_step, std::min(kStepsPerBatch, count - i));
                  }
                }});
  }

  // Gives each step its photo, and has `submit` queue batches of them.
  std::vector<Outcome> run_views(std::span<const Step> steps, std::span<const Frame> frames,
                                 const std::function<void(size_t)>& submit) {
    const auto submit_batches = [&](size_t first, size_t count) {
      for (size_t position = 0; position < count; position += kStepsPerBatch) {
        const size_t size = std::min(kStepsPerBatch, count - position);
        photos_.deliver(pipeline_.queue, steps.subspan(first + position, size), position);
        submit(size);
      }
    };
    return runner_.run(options_, frames,
                       {submit_batches,
                        [&](Frame& frame, size_t position) {
                          frame.photo = photos_.locate(frame.step.view, position);
                        },
                        largest_view_});
  }

  std::vector<LossValue> run_steps(std::span<const Step> steps, Timer* timer) {
    splat::check(steps, cameras_.size(), pipeline_.store.sh_degree());
    std::vector<Frame> frames;
    frames.reserve(steps.size());
    for (const Step& step : steps) {
      frames.push_back(runner_.frame(corrected(cameras_[step.view], step.correction),
                                     pipeline_.objective, step));
      frames.back().objective.background = background_at(pipeline_.objective, step);
    }

    Queue& queue = pipeline_.queue;
    const std::unique_ptr<Queue, void (*)(Queue*)> untimed(
        &queue, [](Queue* timed) { timed->set_clock(nullptr); });
    if (timer != nullptr) {
      queue.upload(clock_.get(), &timer->clock, 1);
      queue.set_clock(clock_.get());
    }
    const std::vector<Outcome> outcomes = run_views(steps, frames, [&](size_t count) {
      options_.code<SubmissionCode>("submission")(pipeline_, train_step, count);
    });
    if (timer != nullptr) read_timer(*timer, outcomes);

    std::vector<LossValue> losses;
    losses.reserve(outcomes.size());
    for (size_t i = 0; i < outcomes.size(); ++i) losses.push_back(loss_of(outcomes[i], frames[i]));
    return losses;
  }

  void read_timer(Timer& timer, std::span<const Outcome> outcomes) {
    pipeline_.queue.download(&timer.clock, clock_.get(), 1);
    const auto seconds = [](uint64_t nanoseconds) {
      return 1e-9 * static_cast<double>(nanoseconds);
    };
    Profile& profile = timer.profile;
    std::ranges::transform(timer.clock.stages, profile.stage_seconds.begin(), seconds);
    profile.idle_seconds = seconds(timer.clock.idle);
    for (const Outcome& outcome : outcomes) {
      ++profile.steps;
      profile.visible += outcome.visible;
      profile.pairs += outcome.pairs;
    }
  }

  // Draws one view with the training kernels, then runs `rest`.
  std::pair<Frame, Outcome> inspect(int view, const std::function<void()>& rest) {
    check_view(view, cameras_.size());
    const Step step = whole_step(view);
    const Frame frame = runner_.frame(
        cameras_[view],
        {.background = pipeline_.objective.background, .loss = pipeline_.objective.loss}, step);
    return {frame, run_views({&step, 1}, {&frame, 1}, [&](size_t /*count*/) {
                     draw(pipeline_);
                     rest();
                     finish(pipeline_);
                   }).front()};
  }

  Selection options_;
  Selection standard_{for_standard_render(options_.backend())};
  bool cache_is_open_;
  Runner runner_{pipeline_};
  Buffer<StageClock> clock_ = pipeline_.memory.allocate<StageClock>(1);
  Timer training_timer_;
  Limits largest_view_;
  std::vector<Camera> cameras_;
  Photos photos_;
};

// Each thread has a current card of its own, and any thread may call an engine.
class OnCard final : public WrappedEngine {
 public:
  OnCard(std::unique_ptr<Engine> engine, int card)
      : WrappedEngine(std::move(engine)), card_(card) {}

 protected:
  Engine& inner() const override {
    check(cudaSetDevice(card_), "choosing the card");
    return WrappedEngine::inner();
  }

 private:
  int card_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const EngineRequest& request) {
  const int card = request.index.value_or(0);
  check(cudaSetDevice(card), "choosing the card");
  auto engine = std::make_unique<CudaEngine>(request, resolve_for_card(request.backend));
  if (card_count() == 1) return engine;
  return std::make_unique<OnCard>(std::move(engine), card);
}

}  // namespace splat::cuda
