#include "bench/parity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "splat/error.h"

namespace splat::bench {
namespace {

// Well above what two engines' renders differ by, and well below one level of a photo.
constexpr float kTieWidth = 5e-4F;
// A round splat's rotation gradient is nothing but rounding error of its scale gradient, so the
// former's norm counts as at least this share of the latter's.
constexpr double kRotationFloor = 1e-2;
// 1 - SSIM rounds like a number near 1 however small the loss is.
constexpr double kLossFloor = 1e-2;

uint8_t level_clear_of(float render, float target) {
  const auto level = static_cast<int>(std::lround(255 * target));
  if (std::abs(render - static_cast<float>(level) / 255) >= kTieWidth) return level;
  return level < 128 ? level + 1 : level - 1;
}

template <class T>
std::span<const float> floats(const std::vector<T>& values) {
  return {reinterpret_cast<const float*>(values.data()), values.size() * sizeof(T) / sizeof(float)};
}

double norm(std::span<const float> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return std::sqrt(squares);
}

// Leaves `pass` to the caller. A NaN is a mismatch.
Check check_values(std::string name, std::span<const float> a, std::span<const float> b,
                   double least_norm = 0) {
  Check check{std::move(name)};
  const size_t common = std::min(a.size(), b.size());
  check.mismatches = std::max(a.size(), b.size()) - common;
  double squares = 0;
  for (size_t i = 0; i < common; ++i) {
    const double error = std::abs(static_cast<double>(b[i]) - a[i]);
    const bool close = error <= kTolerance * (1 + std::abs(a[i]));
    if (!close) ++check.mismatches;
    check.max_error = std::max(check.max_error, error);
    squares += error * error;
  }
  check.relative_norm = squares == 0 ? 0 : std::sqrt(squares) / std::max(norm(a), least_norm);
  return check;
}

Check check_list(std::string name, std::span<const uint32_t> a, std::span<const uint32_t> b) {
  Check check{std::move(name)};
  check.mismatches = std::max(a.size(), b.size());
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i] == b[i]) --check.mismatches;
  }
  check.pass = check.mismatches == 0;
  return check;
}

// Empty if the arms should bin alike.
std::string why_tiles_may_differ(const StepResult& a, const StepResult& b) {
  if (a.engine != b.engine) return "engines round depths and tile edges differently";
  for (const auto& [name, variant] : a.backend) {
    const auto other = b.backend.find(name);
    if (other == b.backend.end() || other->second == variant) continue;
    const Option& option = *find_option(name);
    if (name == "dtype" || find_variant(option, variant)->effect == Effect::binning ||
        find_variant(option, other->second)->effect == Effect::binning) {
      return fmt::format("backend.{} changes which tiles list a splat", name);
    }
  }
  return {};
}

}  // namespace

View clear_of_ties(const View& view, const Image& render, Vec3f background) {
  auto photo = std::make_shared<Photo>(*view.pixels().photo);
  for (size_t i = 0; i < photo->pixels.size(); ++i) {
    const Vec3f drawn = render.pixels[i];
    const Vec3f target = composite(photo->pixels[i], background);
    const Vec3f error = drawn - target;
    if (drawn == background ||
        std::min({std::abs(error.x), std::abs(error.y), std::abs(error.z)}) >= kTieWidth) {
      continue;
    }
    photo->pixels[i] = {level_clear_of(drawn.x, target.x), level_clear_of(drawn.y, target.y),
                        level_clear_of(drawn.z, target.z), 255};
  }
  return {view.name, view.camera, std::move(photo)};
}

StepResult one_step(Engine& engine) {
  return {engine.kind(), engine.backend(), engine.gradients(0), engine.tile_lists(0)};
}

std::vector<std::string> Parity::failures() const {
  std::vector<std::string> names;
  for (const auto* checks : {&values, &tiles}) {
    for (const Check& check : *checks) {
      if (!check.pass) names.push_back(check.name);
    }
  }
  return names;
}

Parity check_parity(const StepResult& a, const StepResult& b) {
  const Splats& x = a.gradients.splats;
  const Splats& y = b.gradients.splats;
  if (norm(floats(x.opacity_logits)) == 0 && norm(floats(y.opacity_logits)) == 0) {
    throw Error(
        "no splat has a gradient in the first view, so parity would show nothing; "
        "check that the model belongs to this dataset");
  }
  const auto loss = [](const StepResult& step) {
    return std::vector{static_cast<float>(step.gradients.loss.total)};
  };

  Parity parity;
  parity.values = {
      check_values("loss", loss(a), loss(b), kLossFloor),
      check_values("means", floats(x.means), floats(y.means)),
      check_values("log_scales", floats(x.log_scales), floats(y.log_scales)),
      check_values("rotations", floats(x.rotations), floats(y.rotations),
                   kRotationFloor * norm(floats(x.log_scales))),
      check_values("opacity_logits", floats(x.opacity_logits), floats(y.opacity_logits)),
      check_values("sh", floats(x.sh), floats(y.sh)),
  };
  if (a.engine != b.engine) parity.norm_limit = kNormLimitAcrossEngines;
  for (Check& check : parity.values) {
    check.pass = check.mismatches == 0 && check.relative_norm <= parity.norm_limit;
  }
  parity.tiles_not_compared = why_tiles_may_differ(a, b);
  if (parity.tiles_not_compared.empty()) {
    parity.tiles = {check_list("tile_offsets", a.tiles.offsets, b.tiles.offsets),
                    check_list("tile_order", a.tiles.splats, b.tiles.splats)};
  }
  return parity;
}

}  // namespace splat::bench
