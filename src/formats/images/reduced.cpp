#include "formats/images/reduced.h"

#include <algorithm>

#include "formats/images/resample.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr int kLargestDivisor = 8;

}  // namespace

Reduction reduction_to(ImageSize full, int side) {
  const int longer = std::max(full.width, full.height);
  int over = 1;
  int under = 1;
  while (longer > side * over) over *= 2;
  if (over > 1 && (over > kLargestDivisor || 4 * longer < 3 * side * over)) {
    over = longer;
    under = side;
  }
  const auto reduced = [&](int length) { return std::max(length * under / over, 1); };
  return {full, {reduced(full.width), reduced(full.height)}, static_cast<double>(over) / under};
}

Photo read_reduced(const fs::path& path, const Reduction& reduction) {
  int divisor = kLargestDivisor;
  while (divisor > reduction.factor) divisor /= 2;
  Photo photo = read_photo_divided(path, Colours::as_stored, divisor);
  const ImageSize size{photo.width, photo.height};
  const auto [width, height] = reduction.full;
  if (size == reduction.full) divisor = 1;
  if (size != ImageSize{(width + divisor - 1) / divisor, (height + divisor - 1) / divisor}) {
    throw FileError(path, "changed after it was first read");
  }
  const double step = reduction.factor / divisor;
  if (step == 1 && size == reduction.size) return photo;
  return shrunk(photo, reduction.size, step);
}

}  // namespace splat
