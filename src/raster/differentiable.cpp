#include "raster/differentiable.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/threads.h"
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
    throw usage_error("SH degree {} is not from 0 to {}", sh_degree, kMaxShDegree);
  }
  const size_t count = arrays[0].size() / 3;
  const std::array widths{3, 3, 4, 1, 3 * sh_count(sh_degree)};
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (arrays[i].size() == count * widths[i]) continue;
    throw usage_error("{} has {} values, but {} splats need {}", kArrayNames[i], arrays[i].size(),
                      count, count * widths[i]);
  }
}

// Gives the first value, or null if there is none.
template <class Float>
Float* checked_data(std::string_view name, std::span<Float> values, size_t wanted) {
  if (values.empty()) return nullptr;
  if (values.size() == wanted) return values.data();
  throw usage_error("{} has {} values, not {}", name, values.size(), wanted);
}

template <class Float>
LayerArrays<Float> checked_layers(const RenderInput& input, const LayerSpans<Float>& spans) {
  check_lengths(input.splats, input.sh_degree);
  check(input.camera);
  if (spans[kColourLayer].empty()) throw UsageError("the image is missing");
  LayerArrays<Float> layers{};
  std::ranges::transform(spans, layers.begin(), [&](std::span<Float> values) {
    return checked_data("the image", values, size_t{3} * input.camera.width * input.camera.height);
  });
  return layers;
}

Task task_of(const RenderInput& input) {
  return {input.camera, input.background, {.sh_degree = input.sh_degree}};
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

uint64_t Differentiable::forward(const RenderInput& input, const Drawing& drawing, void* stream) {
  const LayerArrays<float> layers = checked_layers(input, drawing.layers);
  float* radii = checked_data("radii", drawing.radii, 2 * input.count());
  const Task task = task_of(input);
  drawn_ = 0;
  drawn_layers_ = layers_of(layers);
  with_threads(0, [&] {
    Executor& device = executor(stream);
    load(input);
    run_all(device, {{.layers = drawn_layers_}}, {&task, 1});
    if (radii != nullptr) read_radii(reinterpret_cast<Vec2<float>*>(radii));
    for (int layer = 0; layer < kCallerLayers; ++layer) {
      if (layers[layer] != nullptr) device.read(layer, layers[layer]);
    }
  });
  return drawn_ = ++tickets_;
}

void Differentiable::backward(uint64_t ticket, const RenderInput& input,
                              const LayerSpans<const float>& given,
                              const RenderGradients& gradients, void* stream) {
  const LayerArrays<const float> arrays = checked_layers(input, given);
  for (size_t i = 0; i < gradients.splats.size(); ++i) {
    if (gradients.splats[i].size() == input.splats[i].size()) continue;
    throw usage_error("the gradient of {} is not of its size", kArrayNames[i]);
  }
  float* screen = checked_data("the screen gradient", gradients.screen,
                               input.count() * sizeof(ScreenGradient<float>) / sizeof(float));
  const uint32_t layers = layers_of(arrays);
  const bool redraws = drawn_ == 0 || ticket != drawn_ || (layers & ~drawn_layers_) != 0;
  const Recipe recipe{
      .work = Work::gradients, .layers = layers, .redraws = redraws, .given = layers};
  drawn_ = 0;
  with_threads(0, [&] {
    executor(stream);
    if (redraws) load(input);
    differentiate({.recipe = recipe, .given = arrays}, task_of(input), gradients.splats,
                  reinterpret_cast<ScreenGradient<float>*>(screen));
  });
  drawn_ = ticket;
  if (redraws) drawn_layers_ = layers;
}

std::unique_ptr<Differentiable> make_differentiable(EngineKind kind, int card) {
  if (kind == EngineKind::reference) throw UsageError("the reference takes no caller's gradient");
  return kind == EngineKind::cuda ? cuda::make_differentiable(card) : cpu::make_differentiable();
}

}  // namespace splat
