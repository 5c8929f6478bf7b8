#include "sfm/features/sift.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "splat/error.h"

namespace splat::sfm::sift {
namespace {

void mend_norm(Descriptor& descriptor) {
  constexpr int kLeast = (kDescriptorNorm - 2) * (kDescriptorNorm - 2);
  constexpr int kMost = (kDescriptorNorm + 2) * (kDescriptorNorm + 2);
  int squared = std::inner_product(descriptor.begin(), descriptor.end(), descriptor.begin(), 0);
  for (size_t i = 0; squared < kLeast || squared > kMost; i = (i + 1) % descriptor.size()) {
    const int before = descriptor[i];
    const int after = std::clamp(before + (squared < kLeast ? 1 : -1), 0, 127);
    descriptor[i] = after;
    squared += after * after - before * before;
  }
}

Taps blur_taps(int level, bool doubled) {
  const auto variance_at = [](int at) {
    return kFirstSigma * kFirstSigma * exp2(2.0 * at / kSteps);
  };
  // A photo is taken to be blurred by half a pixel. Doubling adds a variance of 3/4.
  const double in_photo = doubled ? 1.75 : 0.25;
  const double variance = variance_at(level) - (level == 0 ? in_photo : variance_at(level - 1));
  Taps taps{};
  double total = -1;
  for (int i = 0; i <= blur_radius(level); ++i) {
    taps[i] = exp(i * i / (-2 * variance));
    total += 2 * taps[i];
  }
  for (float& tap : taps) tap /= total;
  return taps;
}

}  // namespace

Blurs level_blurs(bool doubled) {
  Blurs blurs;
  for (int level = 0; level < kLevels; ++level) blurs[level] = blur_taps(level, doubled);
  return blurs;
}

Weights patch_weights() {
  const auto bell = [](int gradient, double sigma) {
    const double distance = (gradient - (kGradients - 1) / 2.0) / sigma;
    return exp(-distance * distance / 2);
  };
  Weights weights{};
  for (int y = 0; y < kGradients; ++y) {
    for (int x = 0; x < kGradients; ++x) {
      weights.orienting[y * kPatch + x] =
          bell(x, 1.5 / kOrientingStep) * bell(y, 1.5 / kOrientingStep);
    }
  }
  for (int bin = 0; bin < 4; ++bin) {
    for (int i = 0; i < kBinSpan; ++i) {
      const double tent = 1 - abs(i - (kBinSpan - 1) / 2.0) / kBinStep;
      weights.bins[bin][i] = tent * bell(kBinStep * bin + i, 2 * kBinStep);
    }
  }
  return weights;
}

Features finished(std::span<const Feature> found) {
  std::vector<uint64_t> order(found.size());
  for (size_t i = 0; i < order.size(); ++i) {
    order[i] = uint64_t{~std::bit_cast<uint32_t>(found[i].keypoint.scale)} << 32 | i;
  }
  std::ranges::sort(order);
  Features features;
  features.keypoints.reserve(order.size());
  features.descriptors.reserve(order.size());
  for (const uint64_t key : order) {
    const auto i = static_cast<uint32_t>(key);
    features.keypoints.push_back(found[i].keypoint);
    mend_norm(features.descriptors.emplace_back(found[i].descriptor));
  }
  return features;
}

Layout layout_of(const Photo& photo) {
  if (std::max(photo.width, photo.height) > kMostSide) {
    throw Error(fmt::format("a picture of {}x{} pixels is too large to find features in",
                            photo.width, photo.height));
  }
  return {photo.width, photo.height};
}

}  // namespace splat::sfm::sift
