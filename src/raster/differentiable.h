// The standard render and its backward pass, on arrays that the caller owns.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "camera/camera.h"
#include "config/options.h"
#include "raster/executor.h"
#include "splat/error.h"

namespace splat {

inline constexpr std::array kArrayNames{"means", "log_scales", "rotations", "opacity_logits", "sh"};

// The arrays of Splats, in the order of kArrayNames. They may lie on a GPU.
template <class Float>
using SplatArrays = std::array<std::span<Float>, kArrayNames.size()>;

SplatArrays<float> arrays_of(Splats& splats);
SplatArrays<const float> arrays_of(const Splats& splats);
// Copies from the host. Throws UsageError for an array of the wrong length, or that is not finite.
Splats splats_from(const SplatArrays<const float>& arrays, int sh_degree);
// That error, for the array of this index.
UsageError not_finite(size_t array);

// What one picture depends on.
struct RenderInput {
  SplatArrays<const float> splats;
  int sh_degree = 0;
  bool antialiased = false;
  Camera camera{};
  Vec3f background{};

  [[nodiscard]] size_t count() const { return splats[0].size() / 3; }
};

// For each layer of math/layers.h, height × width × 3 values, or none.
template <class Float>
using LayerSpans = std::array<std::span<Float>, kCallerLayers>;

struct Drawing {
  LayerSpans<float> layers;  // The colour is always drawn.
  // Two for each splat, or none: Footprint::reach, and zeros for a splat that is not visible.
  std::span<float> radii{};
};

struct RenderGradients {
  SplatArrays<float> splats;
  std::span<float> screen{};  // A ScreenGradient for each splat, or none.
};

// Arrays lie on its device. On a GPU a call starts after the work already queued on `stream`, a
// cudaStream_t, and is finished when it returns. One thread at a time may use it.
class Differentiable {
 public:
  virtual ~Differentiable() = default;

  // Gives a ticket for `backward`.
  uint64_t forward(const RenderInput& input, const Drawing& drawing, void* stream = nullptr);
  // `input` is as it was for that ticket. Only the latest picture is kept; an earlier one is
  // drawn again first.
  void backward(uint64_t ticket, const RenderInput& input, const LayerSpans<const float>& given,
                const RenderGradients& gradients, void* stream = nullptr);

 private:
  // One that runs the training kernels at full precision, after that stream.
  virtual Executor& executor(void* stream) = 0;
  virtual void load(const RenderInput& input) = 0;
  virtual void read_radii(Vec2<float>* radii) = 0;
  // Runs the job, and fills the arrays. `screen` may be null.
  virtual void differentiate(const Job& job, const Task& task, const SplatArrays<float>& gradients,
                             ScreenGradient<float>* screen) = 0;

  uint64_t tickets_ = 0;
  uint64_t drawn_ = 0;  // 0: none.
  uint32_t drawn_layers_ = 0;
};

// For the CPU, or for the CUDA card of that index, which each call makes the thread's current one.
std::unique_ptr<Differentiable> make_differentiable(EngineKind kind, int card = 0);

namespace cpu {
std::unique_ptr<Differentiable> make_differentiable();
}
namespace cuda {
std::unique_ptr<Differentiable> make_differentiable(int card);
}

}  // namespace splat
