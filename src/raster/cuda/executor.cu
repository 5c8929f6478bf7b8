#include "gpu/cuda/cards.h"
#include "raster/cuda/executor.cuh"
#include "raster/cuda/step/update.cuh"
#include "raster/devices.h"
#include "splat/error.h"

namespace splat::cuda {
namespace {

// Some of `auto` depends on more than the table's order.
Backend resolve_for_card(Backend chosen) {
  const auto needs = [&](int architecture, const Choice& choice, const char* otherwise) {
    const std::string option(choice.option);
    if (kernel_architecture() >= architecture) return;
    if (chosen.try_emplace(option, otherwise).first->second != choice.variant) return;
    throw UsageError("backend." + option + " = " + std::string(choice.variant) +
                     " needs a card of sm_" + std::to_string(architecture) +
                     " or later, and a build for it");
  };
  needs(80, {"forward", "tensor"}, "f32");
  needs(80, {"backward", "tensor"}, "simd");
  needs(90, {"launch", "early"}, "in_turn");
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

std::span<const Task> with_one_degree(std::span<const Task> tasks) {
  const auto is_other = [&](const Task& task) {
    return task.step.sh_degree != tasks[0].step.sh_degree;
  };
  return {tasks.begin(), std::ranges::find_if(tasks, is_other)};
}

Outcome outcome_of(const Totals& totals, const Job& job, const Task& task) {
  std::array<double, kTotalCount> sums{};
  std::ranges::transform(totals.sums, sums.begin(), total_of);
  return {loss_of(sums, job.objective.loss, task.camera), totals.pairs, totals.visible};
}

Limits limits_for(std::span<const View> views) {
  Limits limits;
  for (const View& view : views) limits.hold(view.camera.width, view.camera.height);
  return limits;
}

}  // namespace

CudaExecutor::CudaExecutor(const Backend& resolved, size_t max_bytes)
    : DevicePopulation(resolved, max_bytes), standard_(for_standard_render(resolved)) {
  check(cudaGetDevice(&card_), "choosing the card");
  pipeline_.store.set({});
}

void CudaExecutor::set_splats(const Splats& splats) {
  free_idle_arrays();
  pipeline_.store.set(splats);
}

void CudaExecutor::restore(const TrainingState& state) {
  free_idle_arrays();
  pipeline_.store.restore(state);
}

bool CudaExecutor::has_room_for(std::span<const View> views) const {
  const size_t bytes = photo_bytes(views);
  const size_t tiles = limits_for(views).tiles;
  const size_t streamed = splats_beside(Photos::streamed_bytes(views), tiles, aim.sh_degree);
  return bytes <= pipeline_.memory.limit() / 2 &&
         splats_beside(bytes, tiles, aim.sh_degree) >= std::min(aim.splats, streamed);
}

void CudaExecutor::set_views(std::span<const View> views, bool resident) {
  photos_ = {};
  photos_ = Photos(pipeline_, views, resident);
  largest_view_ = limits_for(views);
}

Frame CudaExecutor::frame_of(const Job& job, const Task& task) const {
  const auto across = static_cast<uint32_t>(divide_up(task.camera.width, kTileSize));
  Objective objective = job.objective;
  objective.background = task.background;
  return {.camera = task.camera.as<float>(),
          .eye = task.camera.position().as<float>(),
          .splats = pipeline_.store.count(),
          .tiles_across = across,
          .tiles = across * divide_up(task.camera.height, kTileSize),
          .antialiased = pipeline_.store.antialiased(),
          .objective = objective,
          .step = task.step,
          .adam = adam_at<float>(objective, task.step),
          .free_test = free_space_test(objective, task.step, task.camera.width, task.camera.height),
          .free = task.step.free != nullptr ? *task.step.free : FreeSpace()};
}

void CudaExecutor::share_workspace(const Recipe& recipe) {
  const bool unplanned = (recipe.layers & ~planned_.layers) != 0;
  if (std::exchange(drew_unplanned_, unplanned) == unplanned) return;
  const Memory& memory = pipeline_.memory;
  if (pipeline_.store.kept() == Kept::parameters || memory.peak() < memory.limit() / 2) return;
  pipeline_.workspace.clear();
  free_idle_arrays();
}

size_t CudaExecutor::pairs_that_fit() const {
  const Store& store = pipeline_.store;
  const Recipe any_render{.layers = bit(kCallerLayers) - 1};
  const Recipe& recipe = store.kept() == Kept::parameters ? any_render : planned_;
  const Costs costs = costs_of(store, store.sh_degree(), options.backend(), recipe, store.kept());
  return costs.pairs_within(pipeline_.memory.limit() - photos_.device_bytes(), store.capacity(),
                            std::max(largest_view_.tiles, pipeline_.limits.tiles));
}

void CudaExecutor::make_room(size_t pairs) {
  const Store& store = pipeline_.store;
  const size_t most = std::max({pairs_that_fit(), pairs, kCapacityStep});
  size_t room = pipeline_.limits.pairs;
  // A few large splats may have had more pairs than there is room for beside many.
  const std::pair stored{store.capacity(), store.kept()};
  if (std::exchange(room_made_for_, stored) != stored) room = std::min(room, most);
  const size_t wanted = std::max(kPairsPerSplat * store.capacity(), pairs + pairs / 2);
  room = std::max(room, std::min(wanted, most));
  pipeline_.limits.pairs = static_cast<uint32_t>(std::min<size_t>(room, kCountCeiling - 1));
}

std::vector<Outcome> CudaExecutor::run(const Job& job, std::span<const Task> tasks) {
  tasks = tasks.first(std::min(tasks.size(), kPlanCapacity));
  pipeline_.recipe = job.recipe;
  pipeline_.options = job.recipe.standard ? &standard_ : &options;
  pipeline_.store.keep(kept_for(job.recipe));
  share_workspace(job.recipe);
  const bool defers = pipeline_.defers_bands();
  if (defers) tasks = with_one_degree(tasks);
  // Grids are sized for the largest photo, so that one recording serves all views.
  Limits& limits = pipeline_.limits;
  const uint32_t pairs = limits.pairs;
  limits = job.recipe.has_photo ? largest_view_ : Limits{};
  limits.pairs = pairs;

  auto& [control, plan, totals] = *staging_;
  for (size_t i = 0; i < tasks.size(); ++i) {
    limits.hold(tasks[i].camera.width, tasks[i].camera.height);
    plan[i] = frame_of(job, tasks[i]);
    if (job.recipe.has_photo) plan[i].photo = photos_.locate(tasks[i].step.view, i);
  }
  make_room(0);
  last_ = plan[tasks.size() - 1];
  control = {.frame = plan[0]};
  Queue& queue = pipeline_.queue;
  queue.upload(pipeline_.plan.get(), plan.data(), tasks.size());
  queue.upload(pipeline_.control.get(), &control, 1);
  if (defers) open_arrears(pipeline_, std::span(plan).first(tasks.size()));
  tasks = tasks.first(submit(job, tasks));
  if (defers) settle_arrears(pipeline_, last_);
  queue.copy(totals.data(), pipeline_.totals.get(), tasks.size() * sizeof(Totals));
  queue.download(&control.steps_done, &pipeline_.control->steps_done, 1);
  if (job.profile != nullptr) add_times(*job.profile);

  std::vector<Outcome> done(control.steps_done);
  for (size_t i = 0; i < done.size(); ++i) done[i] = outcome_of(totals[i], job, tasks[i]);
  if (done.size() == tasks.size()) return done;
  const size_t needed = totals[done.size()].pairs;
  if (needed >= kCountCeiling)
    throw Error("a view has over two billion pairs of a splat and a tile; use --downscale");
  make_room(needed);
  return done;
}

size_t CudaExecutor::submit(const Job& job, std::span<const Task> tasks) {
  Queue& queue = pipeline_.queue;
  const std::unique_ptr<Queue, void (*)(Queue*)> untimed(
      &queue, [](Queue* timed) { timed->set_clock(nullptr); });
  if (job.profile != nullptr) {
    queue.zero(clock_.get(), sizeof(StageClock));
    queue.set_clock(clock_.get());
  }
  for (int layer = 0; layer < kCallerLayers; ++layer) {
    if (job.given[layer] == nullptr) continue;
    queue.copy(pipeline_.given(layer), job.given[layer], last_.pixels() * sizeof(Vec3f));
  }
  measure_clusters(pipeline_);
  for (size_t first = 0; first < tasks.size(); first += kStepsPerBatch) {
    const size_t count = std::min(kStepsPerBatch, tasks.size() - first);
    const auto deliver = [&] { photos_.deliver(queue, tasks.subspan(first, count), first); };
    if (job.recipe.has_photo && !has_photos(first, deliver)) return first;
    pipeline_.options->code<SubmissionCode>("submission")(pipeline_, count);
  }
  return tasks.size();
}

void CudaExecutor::add_times(Profile& profile) {
  StageClock clock{};
  pipeline_.queue.download(&clock, clock_.get(), 1);
  for (size_t i = 0; i < clock.stages.size(); ++i) {
    profile.stage_seconds[i] += 1e-9 * static_cast<double>(clock.stages[i]);
  }
  profile.idle_seconds += 1e-9 * static_cast<double>(clock.idle);
}

void CudaExecutor::read(int layer, float* values) { read_layer(pipeline_, last_, layer, values); }

Photo CudaExecutor::read_photo() { return cuda::read_photo(pipeline_, last_); }

Splats CudaExecutor::read_gradients() {
  return pipeline_.store.read_full(gradient_table(pipeline_));
}

TileLists CudaExecutor::read_tile_lists() {
  TileLists lists{std::vector<uint32_t>(last_.tiles + 1)};
  pipeline_.queue.download(lists.offsets.data(), pipeline_.tiles().offsets, lists.offsets.size());
  lists.splats.resize(lists.offsets.back());
  pipeline_.queue.download(lists.splats.data(), pipeline_.tiles().listings, lists.splats.size());
  std::ranges::transform(lists.splats, lists.splats.begin(), splat_of);
  return lists;
}

std::set<std::string> CudaExecutor::kernels_launched() const {
  std::set<std::string> names;
  for (const uintptr_t address : pipeline_.queue.launched()) names.insert(std::to_string(address));
  return names;
}

size_t CudaExecutor::splats_beside(size_t photos, size_t tiles, int sh_degree) const {
  const size_t limit = pipeline_.memory.limit();
  const Kept kept = std::max(kept_for(planned_), pipeline_.store.kept());
  return costs_of(pipeline_.store, sh_degree, options.backend(), planned_, kept)
      .splats_within(limit - std::min(photos, limit), tiles);
}

size_t CudaExecutor::splat_limit(int sh_degree) const {
  return splats_beside(photos_.device_bytes(), largest_view_.tiles, sh_degree);
}

std::unique_ptr<Executor> make_executor(const EngineRequest& request) {
  check(cudaSetDevice(request.index.value_or(0)), "choosing the card");
  return std::make_unique<CudaExecutor>(resolve_for_card(request.backend),
                                        request.max_memory_bytes);
}

}  // namespace splat::cuda
