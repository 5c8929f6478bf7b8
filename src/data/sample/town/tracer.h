// Takes photos of the town, on the CPU or on a CUDA card. No CUDA type appears here.
#pragma once

#include <memory>

#include "camera/camera.h"
#include "camera/image.h"

namespace splat::sample::town {

// Any thread may use it, but one at a time.
class Tracer {
 public:
  virtual ~Tracer() = default;

  // The photo must have the camera's size.
  virtual void trace(const Camera& camera, Photo& photo) = 0;
};

std::unique_ptr<Tracer> make_cpu_tracer();
// For photos of that many pixels.
std::unique_ptr<Tracer> make_card_tracer(int card, size_t pixels);

}  // namespace splat::sample::town
