#include "data/sample/town/pixels.h"
#include "data/sample/town/tracer.h"

namespace splat::sample::town {
namespace {

class CpuTracer final : public Tracer {
 public:
  void trace(const Camera& exact, Photo& photo) override {
    const Pinhole<float> camera = exact.as<float>();
    Photo draft(photo.width, photo.height);
    for (int y = 0; y < photo.height; ++y) {
      for (int x = 0; x < photo.width; ++x) draft.at(x, y) = draft_pixel(camera, x, y);
    }
    for (int y = 0; y < photo.height; ++y) {
      for (int x = 0; x < photo.width; ++x) {
        photo.at(x, y) = final_pixel(camera, draft.pixels.data(), x, y);
      }
    }
  }
};

}  // namespace

std::unique_ptr<Tracer> make_cpu_tracer() { return std::make_unique<CpuTracer>(); }

}  // namespace splat::sample::town
