// What comes between a render and the loss: the photo's exposure, and its mask.
#pragma once

#include "data/marks.h"
#include "raster/step.h"

namespace splat {

// An ignored pixel, and a highlight that is clipped in both pictures, take the photo's value.
template <class T>
struct Comparison {
  bool masked;  // Whether photos carry marks.
  bool exposure;
  Vec3<T> gain, background;

  static SPLAT_HOST_DEVICE Comparison of(bool masked, const Objective& objective,
                                         const Step& step) {
    return {masked, objective.exposure, step.correction.gain.as<T>(), objective.background.as<T>()};
  }

  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<T> forward(Vec3<T> render, Rgba8 photo) const {
    if (ignores(photo)) return background;
    if (!exposure) return render;
    const Vec3<T> seen = gain * (render - backdrop(photo)) + backdrop(photo);
    const Vec3<T> over = clipped(seen, photo);
    return seen - over * seen + over;
  }

  // `seen` is what `forward` gave.
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<T> backward(Vec3<T> seen, Rgba8 photo, Vec3<T> grad) const {
    if (ignores(photo)) return {};
    return exposure ? gain * (grad - clipped(seen, photo) * grad) : grad;
  }

  // The background that shows through the photo, which no exposure changes.
  [[nodiscard]] SPLAT_HOST_DEVICE Vec3<T> backdrop(Rgba8 photo) const {
    return (T(255 - photo.a) * T(1.0 / 255)) * background;
  }

 private:
  [[nodiscard]] SPLAT_HOST_DEVICE bool ignores(Rgba8 photo) const {
    return masked && photo.a == 0 && photo.r != 0;
  }
  static SPLAT_HOST_DEVICE Vec3<T> clipped(Vec3<T> seen, Rgba8 photo) {
    const auto is = [&](T value, uint8_t byte) { return T((byte & photo.a) == 255 && value >= 1); };
    return {is(seen.x, photo.r), is(seen.y, photo.g), is(seen.z, photo.b)};
  }
};

}  // namespace splat
