#include "config/presets.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/ranges.h"

namespace splat {
namespace {

struct Recipe {
  std::string_view name;
  std::string_view toml;
};

// `balanced` is the defaults in setting_table.cpp. A preset that names a policy starts from that
// policy's table below.
constexpr std::array kPresets{
    Recipe{"fast", R"(
      scale = {steps = 2400, steps_power = 0.7, min_steps = 1200, cpu_min_steps = 600, splats = 250000, detail = 1.6}
      seeding = {stereo = 400000}
      rates = {means = 0.00025, scales_end = 0.3, rotations = 0.016, colours = 0.005, sh = 0.0022}
      schedule = {coarse_until = 0.45}
      density = {every = 0.025, until = 0.55, fade_every = 0.2}
    )"},
    Recipe{"balanced", ""},
    // A long run has time to grow floaters that suit only the training photos. Frequent fades and a
    // cost on opacity clear them.
    Recipe{"quality", R"(
      scale = {steps = 18000, steps_power = 0.9, splats = 650000, detail = 4.8}
      seeding = {stereo = 4000000}
      loss = {opacity = 0.003}
      schedule = {sh_every = 0.05}
      [rates]
      means = 0.00014
      means_end = 0.008
      scales = 0.017
      scales_end = 0.12
      rotations = 0.005
      rotations_end = 0.15
      opacities = 0.05
      opacities_end = 0.2
      colours = 0.003
      colours_end = 0.2
      sh = 0.0008
      sh_end = 0.35
      [density]
      from = 0.015
      until = 0.7
      every = 0.008
      survey_every = 0.1
      fade_every = 0.05
      opacity_power = 1
      threshold = 0.0002
      witnesses = 8
    )"},
    // Kerbl et al. 2023, on any device and for any number of photos.
    Recipe{"reference", R"(
      refine = {exposure = false, vignetting = false, poses = false, passers_by = false}
      scale = {steps = 30000, steps_power = 0, cpu_steps = 1, cpu_pixels = "none", splats = "none"}
      seeding = {count = 100000, carve = false, stereo = "none", sky = false, densify = 1, share = 1, opacity = 0.1, scale = 1}
      loss = {l1 = 0.8, l2 = 0, ssim = 0.2, window = 11, opacity = 0, scale = 0, free_space = 0}
      adam = {beta1 = 0.9, beta2 = 0.999, epsilon = 1e-15, lookahead = 0, bands = "own", updated = "all"}
      schedule = {sh_every = 0.03333333333333333, coarse_factor = 1, average_snapshots = 1}
      density = {policy = "original"}
      [rates]
      means = 0.00016
      means_end = 0.01
      scales = 0.005
      scales_end = 1
      rotations = 0.001
      rotations_end = 1
      opacities = 0.025
      opacities_end = 1
      colours = 0.0025
      colours_end = 1
      sh = 0.000125
      sh_end = 1
      cool_down = 0
      by_distance = false
    )"},
};

// What the presets gave in config version 1, where that has changed since.
constexpr std::array kFirstPresets{
    Recipe{"fast", R"(
      scale = {steps = 2500}
      rates = {rotations = 0.002, sh = 0.001}
    )"},
    Recipe{"quality", R"(
      scale = {steps_power = 1}
      adam = {beta1 = 0.9}
      rates = {rotations = 0.002, sh = 0.0004, sh_end = 0.25}
      schedule = {average_snapshots = 6, average_from = 0.9}
    )"},
};

// The shares of the run are the published steps over 30,000.
constexpr std::array kPolicies{
    Recipe{"original", R"(
      [density]
      from = 0.016666666666666666
      until = 0.5
      every = 0.0033333333333333335
      min_steps = 20
      min_opacity = 0.005
      max_size = 0.1
      threshold = 0.0002
      clone_below = 0.01
      fade_every = 0.1
      fade_factor = 1
      fade_ceiling = 0.01
    )"},
    Recipe{"mcmc", R"(
      seeding = {opacity = 0.5, scale = 0.1}
      loss = {opacity = 0.01, scale = 0.01}
      adam = {updated = "all"}
      rates = {opacities = 0.05}
      [density]
      from = 0.016666666666666666
      until = 0.8333333333333334
      every = 0.0033333333333333335
      min_steps = 20
      min_opacity = 0.005
      growth = 0.05
      noise = 500000
    )"},
    Recipe{"none", "seeding = {share = 1}"},
};

std::string_view toml_of(std::span<const Recipe> recipes, std::string_view name) {
  const auto found = std::ranges::find(recipes, name, &Recipe::name);
  return found == recipes.end() ? "" : found->toml;
}

}  // namespace

std::vector<std::string_view> preset_names() { return mapped(kPresets, &Recipe::name); }

std::string_view preset_toml(std::string_view name) { return toml_of(kPresets, name); }

std::string_view first_preset_toml(std::string_view name) { return toml_of(kFirstPresets, name); }

std::string_view policy_toml(std::string_view name) { return toml_of(kPolicies, name); }

}  // namespace splat
