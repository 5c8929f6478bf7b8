#include "raster/differentiable.h"

#include <algorithm>
#include <cstring>

#include "base/threads.h"
#include "raster/cpu/blending.h"

namespace splat::cpu {
namespace {

class CpuDifferentiable final : public Differentiable {
  void follow(void* /*stream*/) override {}

  void draw(const RenderInput& input, float* image) override {
    splats_ = splats_from(input.splats, input.sh_degree);
    splats_.antialiased = input.antialiased;
    with_threads(0, [&] {
      pass_.project(splats_, input.camera, input.sh_degree);
      bin(pass_, TileTest::exact, bins_);
      sort_lists(bins_);
      blend(pass_.projection(), bins_, input.background, Arithmetic::exact, frame_);
    });
    const std::span pixels(frame_.image.pixels);
    if (image != nullptr) std::memcpy(image, pixels.data(), pixels.size_bytes());
  }

  void differentiate(const float* grad_image, const SplatArrays<float>& gradients) override {
    Image gradient(frame_.image.width, frame_.image.height);
    std::memcpy(gradient.pixels.data(), grad_image, std::span(gradient.pixels).size_bytes());
    const Splats found = with_threads(0, [&] {
      blend_backward(pass_, bins_, frame_, {&gradient, nullptr}, BackwardRange::last_contributor);
      return pass_.gradients(splats_);
    });
    for (size_t i = 0; i < gradients.size(); ++i) {
      std::ranges::copy(arrays_of(found)[i], gradients[i].begin());
    }
  }

  Splats splats_;
  SplatPass pass_;
  Bins bins_;
  Frame frame_;
};

}  // namespace

std::unique_ptr<Differentiable> make_differentiable() {
  return std::make_unique<CpuDifferentiable>();
}

}  // namespace splat::cpu
