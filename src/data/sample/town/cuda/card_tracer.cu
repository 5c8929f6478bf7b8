#include <algorithm>

#include "data/sample/town/pixels.h"
#include "data/sample/town/tracer.h"
#include "gpu/cuda/queue.cuh"

namespace splat::sample::town {
namespace {

constexpr int kTileWidth = 8;
constexpr int kTileHeight = 16;

// A thread per pixel, and a warp per 8×4 of them, which mostly show one surface. With no draft this
// is the first pass.
__global__ void trace_pass(Pinhole<float> camera, const Rgba8* draft, Rgba8* pixels) {
  const auto x = static_cast<int>(blockIdx.x * kTileWidth + threadIdx.x % kTileWidth);
  const auto y = static_cast<int>(blockIdx.y * kTileHeight + threadIdx.x / kTileWidth);
  if (x >= camera.width || y >= camera.height) return;
  pixels[y * camera.width + x] =
      draft == nullptr ? draft_pixel(camera, x, y) : final_pixel(camera, draft, x, y);
}

class CardTracer final : public Tracer {
 public:
  CardTracer(int index, size_t pixels)
      : index_(index),
        draft_(card_.memory.allocate<Rgba8>(pixels)),
        final_(card_.memory.allocate<Rgba8>(pixels)),
        landing_(cuda::make_pinned<Rgba8>(pixels)) {}

  void trace(const Camera& camera, Photo& photo) override {
    cuda::check(cudaSetDevice(index_), "choosing the card");
    const cuda::Grid grid{
        dim3(divide_up(camera.width, kTileWidth), divide_up(camera.height, kTileHeight)),
        kTileWidth * kTileHeight};
    const Rgba8* const none = nullptr;
    card_.queue.launch(trace_pass, grid, camera.as<float>(), none, draft_.get());
    card_.queue.launch(trace_pass, grid, camera.as<float>(), draft_.get(), final_.get());
    card_.queue.download(landing_.get(), final_.get(), photo.pixels.size());
    std::copy_n(landing_.get(), photo.pixels.size(), photo.pixels.data());
  }

 private:
  int index_;
  cuda::Card card_{0, "use fewer --threads, or --device cpu"};
  cuda::Buffer<Rgba8> draft_, final_;
  cuda::Pinned<Rgba8> landing_;  // Copies to other memory would take turns with other threads'.
};

}  // namespace

std::unique_ptr<Tracer> make_card_tracer(int card, size_t pixels) {
  cuda::check(cudaSetDevice(card), "choosing the card");
  return std::make_unique<CardTracer>(card, pixels);
}

}  // namespace splat::sample::town
