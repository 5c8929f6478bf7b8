// The training kernels at full precision, between the caller's arrays. Only counts reach the host.
#include "gpu/cuda/cards.h"
#include "raster/cuda/executor.cuh"
#include "raster/cuda/step/update.cuh"
#include "raster/cuda/store/transfer.cuh"
#include "raster/differentiable.h"

namespace splat::cuda {
namespace {

__global__ void flag_not_finite(const float* values, size_t count, uint32_t* flag) {
  constexpr uint32_t kExponent = 0x7f800000U;
  const size_t stride = static_cast<size_t>(gridDim.x) * blockDim.x;
  bool found = false;
#pragma unroll 4
  for (size_t i = thread(); i < count; i += stride) {
    found |= (__float_as_uint(values[i]) & kExponent) == kExponent;
  }
  if (found) *flag = 1;
}

__global__ void find_radii(const Frame* frame, Table parameters, const TileBox* boxes,
                           Vec2<float>* radii) {
  if (thread() >= frame->splats) return;
  const Geometry<float> splat = geometry_of(load_core(parameters.row(thread())));
  radii[thread()] = boxes[thread()].width > 0
                        ? project(splat, frame->camera, frame->antialiased).reach
                        : Vec2<float>{};
}

class CudaDifferentiable final : public Differentiable {
  Executor& executor(void* stream) override {
    executor_.activate();
    check(cudaEventRecord(ready_.get(), static_cast<cudaStream_t>(stream)), "joining a stream");
    check(cudaStreamWaitEvent(pipeline_.queue.stream(), ready_.get()), "joining a stream");
    return executor_;
  }

  void load(const RenderInput& input) override {
    refuse_not_finite(input.splats);
    Store& store = pipeline_.store;
    store.resize(input.count(), input.sh_degree, input.antialiased);
    pipeline_.queue.launch(unpack_parcel<FullLayout>, cover(store.count()), parcel_of(input.splats),
                           store.tables().parameters);
  }

  void read_radii(Vec2<float>* radii) override {
    pipeline_.queue.launch(find_radii, cover(executor_.count()), pipeline_.plan.get(),
                           pipeline_.store.tables().parameters, pipeline_.projected().boxes, radii);
  }

  void differentiate(const Job& job, const Task& task, const SplatArrays<float>& gradients,
                     ScreenGradient<float>* screen) override {
    Job with_screen = job;
    with_screen.recipe.poses = screen != nullptr;
    pipeline_.screen_gradients = screen;
    run_all(executor_, with_screen, {&task, 1});
    pipeline_.queue.launch(pack_parcel<FullLayout>, cover(executor_.count()),
                           gradient_table(pipeline_), parcel_of(gradients));
    pipeline_.queue.wait();
  }

  void refuse_not_finite(const SplatArrays<const float>& arrays) {
    constexpr size_t kValuesPerThread = 16;
    std::array<uint32_t, kArrayNames.size()> found{};
    auto* flags = pipeline_.workspace.get<uint32_t>("not_finite", found.size());
    Queue& queue = pipeline_.queue;
    queue.zero(flags, sizeof(found));
    for (size_t i = 0; i < arrays.size(); ++i) {
      queue.launch(flag_not_finite, cover(arrays[i].size() / kValuesPerThread), arrays[i].data(),
                   arrays[i].size(), flags + i);
    }
    queue.download(found.data(), flags, found.size());
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] != 0) throw not_finite(i);
    }
  }

  // unpack_parcel only reads its parcel.
  template <class Float>
  [[nodiscard]] Parcel parcel_of(const SplatArrays<Float>& arrays) const {
    const auto data = [&](size_t i) { return const_cast<float*>(arrays[i].data()); };
    return {reinterpret_cast<Vec3f*>(data(0)),
            reinterpret_cast<Vec3f*>(data(1)),
            reinterpret_cast<Quat<float>*>(data(2)),
            data(3),
            reinterpret_cast<Vec3f*>(data(4)),
            0,
            pipeline_.store.count(),
            pipeline_.store.sh_degree()};
  }

  // No step is recorded, as the caller's arrays move.
  CudaExecutor executor_{
      resolve(
          at_full_precision({{"submission", "chained"}, {"launch", "in_turn"}}, EngineKind::cuda),
          EngineKind::cuda),
      0};
  Pipeline& pipeline_ = executor_.pipeline();
  Event ready_ = make_event();
};

}  // namespace

std::unique_ptr<Differentiable> make_differentiable(int card) {
  if (const Device device = describe(card); !device.unavailable.empty())
    throw Error(device.unavailable);
  check(cudaSetDevice(card), "choosing the card");
  return std::make_unique<CudaDifferentiable>();
}

}  // namespace splat::cuda
