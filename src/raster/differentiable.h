// The standard render and its backward pass, on arrays that the caller owns.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "camera/camera.h"
#include "config/options.h"
#include "model/splats.h"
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

// Arrays lie on its device, and images are height × width × 3. On a GPU a call starts after the
// work already queued on `stream`, a cudaStream_t, and is finished when it returns. One thread at a
// time may use it.
class Differentiable {
 public:
  virtual ~Differentiable() = default;

  // Gives a ticket for `backward`.
  uint64_t forward(const RenderInput& input, std::span<float> image, void* stream = nullptr);
  // `input` is as it was for that ticket. Only the latest picture is kept; an earlier one is
  // drawn again first.
  void backward(uint64_t ticket, const RenderInput& input, std::span<const float> grad_image,
                const SplatArrays<float>& gradients, void* stream = nullptr);

 private:
  virtual void follow(void* stream) = 0;
  // `image` may be null.
  virtual void draw(const RenderInput& input, float* image) = 0;
  // Of the picture last drawn, any number of times.
  virtual void differentiate(const float* grad_image, const SplatArrays<float>& gradients) = 0;

  uint64_t tickets_ = 0;
  uint64_t drawn_ = 0;  // 0: none.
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
