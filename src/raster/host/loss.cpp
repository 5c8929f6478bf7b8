#include "raster/host/loss.h"

#include <fmt/format.h>

#include "raster/cpu/loss.h"
#include "splat/error.h"

namespace splat {

LossValue loss_and_gradient(const Image& render, const Photo& photo, Vec3f background,
                            const Loss& loss, Image* gradient) {
  if (photo.width != render.width || photo.height != render.height) {
    throw Error(fmt::format("cannot compare a {}x{} render with a {}x{} photo", render.width,
                            render.height, photo.width, photo.height));
  }
  Image unwanted;
  return cpu::patchwise_loss({render, photo, background, loss},
                             gradient != nullptr ? *gradient : unwanted);
}

}  // namespace splat
