#include "raster/differentiable.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "raster/checks.h"

namespace splat {
namespace {

template <class Float, class Owner>
SplatArrays<Float> floats_of(Owner& splats) {
  const auto floats = [](auto& items) {
    return std::span(reinterpret_cast<Float*>(items.data()),
                     std::span(items).size_bytes() / sizeof(float));
  };
  return {floats(splats.means), floats(splats.log_scales), floats(splats.rotations),
          floats(splats.opacity_logits), floats(splats.sh)};
}

void check_lengths(const SplatArrays<const float>& arrays, int sh_degree) {
  if (sh_degree < 0 || sh_degree > kMaxShDegree) {
    throw UsageError(fmt::format("SH degree {} is not from 0 to {}", sh_degree, kMaxShDegree));
  }
  const size_t count = arrays[0].size() / 3;
  const std::array widths{3, 3, 4, 1, 3 * sh_count(sh_degree)};
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].size() == count * widths[i]) continue;
    throw UsageError(fmt::format("{} has {} values, but {} splats need {}", kArrayNames[i],
                                 arrays[i].size(), count, count * widths[i]));
  }
}

void check_input(const RenderInput& input, size_t image_values) {
  check_lengths(input.splats, input.sh_degree);
  check(input.camera);
  if (image_values != size_t{3} * input.camera.width * input.camera.height) {
    throw UsageError("the image is not of the camera's size");
  }
}

}  // namespace

SplatArrays<float> arrays_of(Splats& splats) { return floats_of<float>(splats); }
SplatArrays<const float> arrays_of(const Splats& splats) { return floats_of<const float>(splats); }

Splats splats_from(const SplatArrays<const float>& arrays, int sh_degree) {
  check_lengths(arrays, sh_degree);
  Splats splats(arrays[0].size() / 3, sh_degree);
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (!std::ranges::all_of(arrays[i], [](float value) { return std::isfinite(value); })) {
      throw not_finite(i);
    }
    std::ranges::copy(arrays[i], arrays_of(splats)[i].begin());
  }
  return splats;
}

UsageError not_finite(size_t array) {
  return UsageError(fmt::format("{} holds a NaN or an infinity", kArrayNames[array]));
}

uint64_t Differentiable::forward(const RenderInput& input, std::span<float> image, void* stream) {
  check_input(input, image.size());
  follow(stream);
  drawn_ = 0;
  draw(input, image.data());
  return drawn_ = ++tickets_;
}

void Differentiable::backward(uint64_t ticket, const RenderInput& input,
                              std::span<const float> grad_image,
                              const SplatArrays<float>& gradients, void* stream) {
  check_input(input, grad_image.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i].size() == input.splats[i].size()) continue;
    throw UsageError(fmt::format("the gradient of {} is not of its size", kArrayNames[i]));
  }
  follow(stream);
  if (drawn_ == 0 || ticket != drawn_) {
    drawn_ = 0;
    draw(input, nullptr);
    drawn_ = ticket;
  }
  differentiate(grad_image.data(), gradients);
}

std::unique_ptr<Differentiable> make_differentiable(EngineKind kind, int card) {
  if (kind == EngineKind::reference) throw UsageError("the reference takes no caller's gradient");
  return kind == EngineKind::cuda ? cuda::make_differentiable(card) : cpu::make_differentiable();
}

}  // namespace splat
