// Everything that a user can set. setting_table.cpp gives each field its default, range and
// meaning; a field's path here is its key there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fs.h"
#include "config/choices.h"
#include "config/options.h"
#include "math/vec.h"

namespace splat {

enum class DeviceChoice : uint8_t { automatic, cuda, vulkan, cpu, reference };
// `automatic` leaves it to the evidence in the photos.
enum class Switch : uint8_t { off, on, automatic };
enum class Background : uint8_t { black, white };
enum class Policy : uint8_t { guided, original, mcmc, none };
enum class Score : uint8_t { gradient, absolute_gradient, error };
enum class Division : uint8_t { bisect, split };

inline constexpr int kMaxDownscale = 64;

// Start from default_settings() or load_settings(). A count of zero stands for `auto`.
struct Settings {
  std::string preset;
  DeviceChoice device{};
  std::optional<int> device_index;
  size_t max_memory = 0;
  size_t max_host_memory = 0;
  int threads = 0;
  int64_t steps = 0;
  double seconds = 0;
  std::vector<uint32_t> pace;
  int64_t max_splats = 0;
  int sh_degree = 0;
  bool antialiased = false;
  bool surface = false;
  int64_t seed = 0;
  Background background{};
  bool checkpoint = false;
  double checkpoint_seconds = 0;

  struct Data {
    int downscale;
    bool eval;
    int withhold;
    MaskMeaning masks;
  } data{};
  struct Refine {
    Switch exposure, vignetting, poses;
    bool passers_by;
    double pose_rate;
  } refine{};
  struct Scale {
    int64_t steps, min_steps, cpu_min_steps, splats, cpu_pixels;
    double steps_power, min_side, splats_power, detail, cpu_steps, cpu_splats;
  } scale{};
  struct Seeding {
    std::string model;
    int64_t count, stereo;
    bool carve, sky;
    double densify, share, opacity, scale;
  } seeding{};
  struct LossTerms {
    double l1, l2, ssim;
    int window;
    double opacity, scale, alpha, normals, bulk, free_space;
  } loss{};
  struct Optimiser {
    double beta1, beta2, epsilon, lookahead;
    BandMoments bands;
    Updated updated;
  } adam{};
  struct Rates {
    double means, means_end, scales, scales_end, rotations, rotations_end;
    double opacities, opacities_end, colours, colours_end, sh, sh_end;
    double cool_down;
    bool by_distance;
  } rates{};
  struct Phases {
    double sh_every;
    int coarse_factor;
    double coarse_until;
    int average_snapshots;
    double average_from;
    double surface_from, surface_until;
    int surface_every;
  } schedule{};
  struct Density {
    Policy policy;
    double from, until, every;
    int min_steps;
    double min_opacity, threshold, clone_below, max_size, clearance;
    double fade_every, fade_factor, fade_ceiling;
    double noise, growth;
    Score score;
    double views_power, opacity_power, ramp_power, witnesses;
    int64_t usual_splats;
    Division division;
    double min_contribution, survey_every;
    double prune_at, prune_contribution, prune_share;
  } density{};
  Backend backend;
};

// What the settings are for, which decides those that would be ignored.
enum class Purpose : uint8_t {
  train,
  replay,  // Training steps on a given model: the data, the objective, the seed and the engine.
  evaluate,
  render,
};

struct Assignment {
  std::string key;
  std::string value;   // As typed after the = of --set.
  std::string origin;  // For messages: "--steps", "a.toml:3".
};

// Later members override earlier ones.
struct SettingSources {
  std::optional<Settings> base;  // Stands in for the preset, unless another one is named.
  fs::path config;               // Empty for none.
  std::vector<Assignment> sets;
  std::vector<Assignment> flags;           // --preset is the key `preset`.
  std::optional<std::string> config_text;  // If `config` has been read, which a pipe allows once.

  // `sets`, and then `flags`.
  [[nodiscard]] std::vector<Assignment> typed() const;
};

// Splits KEY=VALUE.
Assignment parse_set(std::string_view text);

Settings default_settings();

// Throws UsageError for an unknown key, a bad value, options that conflict, or one of `sets` and
// `flags` that would have no effect. Touches no device.
Settings load_settings(const SettingSources& sources, Purpose purpose);

// Fills in `config_text`.
void read_config(SettingSources& sources);
// The setting `threads` alone, which is needed before a model or a run can be opened.
int threads_of(const SettingSources& sources);

// Every setting, as a config file.
std::string to_toml(const Settings& settings);
Settings from_toml(const std::string& text, const std::string& origin);

// "key = a, not b" for each setting whose value shapes the model and differs.
std::vector<std::string> differences(const Settings& a, const Settings& b);

Vec3f background_of(const Settings& settings);
// None for `auto`.
std::optional<EngineKind> kind_of(DeviceChoice device);

}  // namespace splat
