// A training step: what it is made of, and in which order. Every device follows this one order.
#pragma once

#include <cstdint>

#include "gpu/stage.h"
#include "math/layers.h"

namespace splat {

enum class Work : uint8_t {
  draw,
  gradients,  // Draws, and leaves the splats' gradients to be read.
  update,     // Draws, and steps the splats along their gradients.
};

// What decides which kernels a step runs. A GPU records the step once for each recipe, and what a
// recipe leaves out costs nothing. Sets have a bit for each member.
struct Recipe {
  Work work = Work::draw;
  uint32_t layers = bit(kColourLayer);
  bool standard = false;   // The standard render, whatever the backend options say.
  bool redraws = true;     // If not, the layers are as the last step drew them.
  bool has_photo = false;  // Whether the colour is compared with a photo.
  int ssim_window = 0;     // 0 if that loss has no SSIM term.
  bool masked = false;     // Whether the photos carry marks.
  uint32_t stages = 0;     // Of math/stages/list.h.
  uint32_t terms = 0;      // Of math/losses/list.h.
  uint32_t given = 0;      // The layers for which the caller has a gradient of its own.
  bool distrusts = false;  // Whether the photo is weighed as math/trust.h says.
  bool poses = false;      // Whether the step gives the gradient of its camera's pose.
  // Whether the SH bands of splats that painted nothing are stepped, and drift ever more slowly.
  bool bands_coast = false;
  bool shares_moments = false;  // Whether the update is that of BandMoments::shared.

  // Whether anything stands between the render and the photometric loss, or beside that loss.
  [[nodiscard]] bool compares() const { return masked || stages != 0 || terms != 0; }
  // Whether the step's own losses write that layer's gradient.
  [[nodiscard]] bool grades(int layer) const {
    return has_photo && (layer == kColourLayer || terms != 0);
  }
  auto operator<=>(const Recipe&) const = default;
};

// One device's code for each part of a step. On a GPU the calls only queue work.
class Kernels {
 public:
  virtual ~Kernels() = default;

  // What follows is timed as that stage.
  virtual void enter(Stage stage) = 0;

  // Each splat's footprint on the screen, and its colour.
  virtual void project() = 0;
  // Lists each tile's splats, and then, as Stage::sort, puts the nearest first.
  virtual void bin() = 0;
  // Composites the splats front to back. See math/layers.h.
  virtual void blend(int layer) = 0;

  // Turns the render into what the camera would have recorded.
  virtual void run_stages() = 0;
  // L1, L2 and SSIM against the photo, with their gradient.
  virtual void photometric_loss() = 0;
  // Scales that gradient down where something seems to have passed by.
  virtual void weigh_by_trust() = 0;
  // Takes that gradient back through the image stages, and adds those of the other loss terms.
  virtual void run_stages_backward() = 0;
  // Adds the caller's gradient.
  virtual void take_given(int layer) = 0;

  // From a layer's gradient to each splat's BlendSums. Those of the colour stay for the calls
  // below; the others become gradients of the splats' geometry, which those calls add.
  virtual void blend_backward(int layer) = 0;
  virtual void sum_pose_gradient() = 0;
  virtual void write_gradients() = 0;
  // Projection backward, SH backward, densification statistics and Adam.
  virtual void update() = 0;
};

inline void queue_step(Kernels& kernels, const Recipe& recipe) {
  if (recipe.redraws) {
    kernels.enter(Stage::project);
    kernels.project();
    kernels.enter(Stage::bin);
    kernels.bin();
    kernels.enter(Stage::blend);
    for (int layer = 0; layer < kLayerCount; ++layer) {
      if (has(recipe.layers, layer)) kernels.blend(layer);
    }
  }
  if (recipe.work == Work::draw) return;

  kernels.enter(Stage::loss);
  if (recipe.compares()) kernels.run_stages();
  if (recipe.has_photo) kernels.photometric_loss();
  if (recipe.distrusts) kernels.weigh_by_trust();
  if (recipe.compares()) kernels.run_stages_backward();
  for (int layer = 0; layer < kLayerCount; ++layer) {
    if (has(recipe.given, layer)) kernels.take_given(layer);
  }

  kernels.enter(Stage::blend_backward);
  for (int layer = kLayerCount - 1; layer >= 0; --layer) {
    if (has(recipe.layers, layer)) kernels.blend_backward(layer);
  }

  kernels.enter(Stage::update);
  if (recipe.poses) kernels.sum_pose_gradient();
  if (recipe.work == Work::update) {
    kernels.update();
  } else {
    kernels.write_gradients();
  }
}

}  // namespace splat
