// The training kernels at full precision, between the caller's arrays. Only counts reach the host.
#include "raster/cuda/cuda_engine.h"
#include "raster/cuda/step/runner.cuh"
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

// A thread per value of the caller's image, which gets the colour or gives the gradient.
template <class Float>
__global__ void exchange_image(Frame frame, Canvas canvas, Float* image) {
  const uint32_t pixel = thread() / 3;
  const auto x = static_cast<int>(pixel % frame.camera.width);
  const auto y = static_cast<int>(pixel / frame.camera.width);
  if (!frame.contains(x, y)) return;
  const size_t place = thread() % 3 * canvas.plane + frame.pixel(x, y);
  if constexpr (std::is_const_v<Float>) {
    canvas.gradient[place] = image[thread()] / frame.mean_factor();  // The sums undo this.
  } else {
    image[thread()] = canvas.colour[place];
  }
}

class CudaDifferentiable final : public Differentiable {
 public:
  explicit CudaDifferentiable(int card) : card_(card) {}

 private:
  void follow(void* stream) override {
    check(cudaSetDevice(card_), "choosing the card");
    check(cudaEventRecord(ready_.get(), static_cast<cudaStream_t>(stream)), "joining a stream");
    check(cudaStreamWaitEvent(pipeline_.queue.stream(), ready_.get()), "joining a stream");
  }

  void draw(const RenderInput& input, float* image) override {
    // The caller keeps the splats, so the store only lends its table and stays empty.
    Store& store = pipeline_.store;
    if (store.sh_degree() != input.sh_degree) store.set(Splats(0, input.sh_degree));
    store.reserve(input.count(), SIZE_MAX);
    frame_ = runner_.frame(input.camera, {.background = input.background},
                           {.sh_degree = input.sh_degree});
    frame_.splats = static_cast<uint32_t>(input.count());
    frame_.antialiased = input.antialiased;

    refuse_not_finite(input.splats);
    pipeline_.queue.launch(unpack_parcel<FullLayout>, cover(frame_.splats), parcel_of(input.splats),
                           store.tables().parameters);
    run([&] {
      cuda::draw(pipeline_);
      if (image != nullptr) exchange(image);
    });
  }

  void differentiate(const float* grad_image, const SplatArrays<float>& gradients) override {
    run([&] {
      exchange(grad_image);
      pipeline_.run("backward");
      pipeline_.queue.launch(pack_parcel<FullLayout>, cover(frame_.splats),
                             write_gradients(pipeline_), parcel_of(gradients));
    });
  }

  template <class Float>
  void exchange(Float* image) {
    const size_t values = size_t{3} * frame_.camera.width * frame_.camera.height;
    pipeline_.queue.launch(exchange_image<Float>, cover(values), frame_, pipeline_.canvas(), image);
  }

  // Waits for the work, and repeats it if the pairs overflow.
  void run(const std::function<void()>& work) {
    runner_.run(options_, {&frame_, 1}, {.submit = [&](size_t /*first*/, size_t /*count*/) {
                  work();
                  finish(pipeline_);
                }});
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
            frame_.splats,
            frame_.step.sh_degree};
  }

  int card_;
  Pipeline pipeline_{0, /*half_state=*/false};
  Runner runner_{pipeline_};
  Selection options_{resolve(at_full_precision({}, EngineKind::cuda), EngineKind::cuda)};
  Event ready_ = make_event();
  Frame frame_{};
};

}  // namespace

std::unique_ptr<Differentiable> make_differentiable(int card) {
  if (const Device device = describe(card); !device.unavailable.empty())
    throw Error(device.unavailable);
  check(cudaSetDevice(card), "choosing the card");
  return std::make_unique<CudaDifferentiable>(card);
}

}  // namespace splat::cuda
