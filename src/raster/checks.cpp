#include "raster/checks.h"

#include "base/errors.h"

namespace splat {

void check(const Splats& splats) {
  if (splats.sh_degree < 0 || splats.sh_degree > kMaxShDegree) {
    throw work_error("SH degree {} is not from 0 to {}", splats.sh_degree, kMaxShDegree);
  }
  const size_t count = splats.size();
  if (splats.log_scales.size() != count || splats.rotations.size() != count ||
      splats.opacity_logits.size() != count ||
      splats.sh.size() != count * sh_count(splats.sh_degree)) {
    throw Error("the splats' arrays differ in length");
  }
}

void check(const TrainingState& state) {
  for (const Splats* part : {&state.splats, &state.first_moments, &state.second_moments}) {
    check(*part);
    if (part->size() != state.statistics.size() || part->sh_degree != state.splats.sh_degree) {
      throw Error("the optimiser's state does not match the splats");
    }
  }
}

void check(const Camera& camera) {
  if (camera.width < 1 || camera.height < 1) {
    throw work_error("a camera of {}x{} pixels sees nothing", camera.width, camera.height);
  }
}

void check(std::span<const View> views) {
  for (const View& view : views) {
    check(view.camera);
    if (!view.has_pixels()) throw work_error("view '{}' has no photo", view.name);
    if (view.photo &&
        (view.photo->width != view.camera.width || view.photo->height != view.camera.height)) {
      throw work_error("view '{}' has a {}x{} photo but a {}x{} camera", view.name,
                       view.photo->width, view.photo->height, view.camera.width,
                       view.camera.height);
    }
    if (view.mask &&
        (view.mask->width != view.camera.width || view.mask->height != view.camera.height)) {
      throw work_error("the mask of view '{}' is not the size of its photo", view.name);
    }
  }
}

void check(const Objective& objective) {
  if (objective.loss.window != 7 && objective.loss.window != 11) {
    throw work_error("the SSIM window is {}; it must be 7 or 11", objective.loss.window);
  }
}

void check_view(int view, size_t view_count) {
  if (view < 0 || static_cast<size_t>(view) >= view_count) {
    throw work_error("there is no view {} among the {} given", view, view_count);
  }
}

void check(std::span<const Step> steps, size_t view_count, int sh_degree) {
  for (const Step& step : steps) {
    if (step.number == 0) throw Error("steps are numbered from 1");
    check_view(step.view, view_count);
    if (step.sh_degree < 0 || step.sh_degree > sh_degree) {
      throw work_error("step {} asks for SH degree {} of a model with degree {}", step.number,
                       step.sh_degree, sh_degree);
    }
  }
}

}  // namespace splat
