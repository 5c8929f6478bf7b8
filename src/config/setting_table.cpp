#include "config/setting_table.h"

#include <deque>

#include "base/ranges.h"
#include "config/presets.h"
#include "config/setting_types.h"
#include "math/sh.h"

// The field at `path`, under the key of the same spelling.
#define AT(path)                                          \
  Member<decltype(Settings{}.path)> {                     \
    #path, [](Settings& s) -> auto& { return s.path; },   \
        [](const Settings& s) -> auto& { return s.path; } \
  }

namespace splat {
namespace {

using namespace setting_types;
using Reason = std::string_view;

constexpr int64_t kMaxSteps = 100'000'000;
constexpr int64_t kMaxSplats = 500'000'000;

Reason unless(bool used, Reason reason) { return used ? Reason() : reason; }
Reason either(Reason first, Reason second) { return first.empty() ? second : first; }

template <Policy... kUsers>
Reason only(const Settings& s) {
  return unless(((s.density.policy == kUsers) || ...), "this density.policy does not use it");
}
constexpr Idle guided = only<Policy::guided>;
constexpr Idle scored = only<Policy::guided, Policy::original>;
constexpr Idle any_policy = only<Policy::guided, Policy::original, Policy::mcmc>;

Reason auto_steps(const Settings& s) {
  return unless(s.steps == 0 && s.seconds == 0, "steps or seconds sets the length of the run");
}
Reason auto_splats(const Settings& s) {
  return unless(s.max_splats == 0, "max_splats sets the budget");
}
Reason auto_counts(const Settings& s) {
  return s.density.policy == Policy::guided && s.density.usual_splats == 0 ? Reason()
                                                                           : auto_splats(s);
}
template <Idle kAlso>
Reason scaled(const Settings& s) {
  return either(kAlso(s), unless(s.scale.splats > 0, "scale.splats is none"));
}
Reason auto_downscale(const Settings& s) {
  return unless(s.data.downscale == 0, "data.downscale sets the photos' size");
}
template <Idle kAlso>
Reason on_cpu(const Settings& s) {
  return either(kAlso(s),
                unless(s.device == DeviceChoice::automatic || s.device == DeviceChoice::cpu,
                       "the device is not cpu"));
}
Reason on_gpu(const Settings& s) {
  return either(auto_steps(s), unless(s.device != DeviceChoice::cpu, "the device is cpu"));
}
Reason with_ssim(const Settings& s) { return unless(s.loss.ssim > 0, "loss.ssim is 0"); }
Reason with_sh(const Settings& s) { return unless(s.sh_degree > 0, "sh_degree is 0"); }
Reason from_points(const Settings& s) {
  return unless(s.seeding.model.empty(), "training starts from seeding.model");
}
Reason with_surface(const Settings& s) { return unless(s.surface, "surface is false"); }
Reason with_sky(const Settings& s) { return unless(s.seeding.sky, "seeding.sky is false"); }
Reason adding_bands(const Settings& s) { return either(with_sh(s), from_points(s)); }
Reason posed(const Settings& s) {
  return unless(s.refine.poses != Switch::off, "refine.poses is false");
}
Reason coarse(const Settings& s) {
  return unless(s.schedule.coarse_factor != 1, "schedule.coarse_factor is 1");
}
Reason averaged(const Settings& s) {
  return unless(s.schedule.average_snapshots > 1, "schedule.average_snapshots is 1");
}
Reason fading(const Settings& s) {
  return either(scored(s), unless(s.density.fade_every > 0, "density.fade_every is 0"));
}
Reason surveyed(const Settings& s) {
  return either(guided(s), unless(s.density.min_contribution > 0, "density.min_contribution is 0"));
}
Reason pruning(const Settings& s) {
  return either(guided(s), unless(s.density.prune_at > 0, "density.prune_at is 0"));
}

// The defaults are the preset `balanced`. A row that is new since config version 1, or has a new
// default, ends with what runs of that version had.
std::vector<Setting> declare() {
  using enum Purpose;
  // clang-format off
  return {
    {word(AT(preset), preset_names()), "balanced", "The recipe that the other settings start from.", nullptr, replay},
    {device_choice(), "auto", "The engine. `auto` is CUDA where it works, else a GPU through Vulkan, else the CPU. `cuda:1` or `vulkan:1` picks one of those that `splat info` lists. `reference` is slow and exact.", nullptr, render, false},
    {bytes(AT(max_memory)), "auto", "The most device memory to use. To fit, a wide scene is trained in blocks, and any other has its splat budget lowered. `auto` is what is free.", nullptr, render, false},
    {bytes(AT(max_host_memory)), "auto", "The most memory for decoded photos. Those that do not fit are decoded ahead of each use. `auto` is half of what is free. Results do not depend on it.", nullptr, render, false, {1, "auto"}},
    {whole(AT(threads), 1, 1024, "auto"), "auto", "The CPU threads that compute. `auto` is the cores that the affinity mask and a container's CPU limit allow. Results do not depend on it.", nullptr, render, false},
    {whole(AT(steps), 1, kMaxSteps, "auto"), "auto", "The length of the run, at one photo a step. Every schedule stretches to it."},
    {number(AT(seconds), 0, 1e6), "0", "Fits the whole schedule into this training time, in place of `steps`. 0 is off."},
    {counts(AT(pace)), "[]", "The steps in each of several equal parts of the schedule. A run with `seconds` records it."},
    {whole(AT(max_splats), 1, kMaxSplats, "auto"), "auto", "The splat budget, which the count never exceeds."},
    {whole(AT(sh_degree), 0, kMaxShDegree), "3", "The degree of view-dependent colour."},
    {boolean(AT(antialiased)), "false", "Trains a model that keeps its look when seen smaller, and marks the file so."},
    {boolean(AT(surface)), "false", "Also lays the splats flat along surfaces, for a better mesh. Training takes longer.", nullptr, replay, true, {1, "false"}},
    {whole(AT(seed), 0, (int64_t{1} << 53) - 1), "0", "Decides every random draw.", nullptr, replay},
    {choice(AT(background), {"black", "white"}), "black", "The colour behind the splats and behind transparent photos.", nullptr, render},
    {boolean(AT(checkpoint)), "false", "Keeps a checkpoint of the finished run.", nullptr, train, false},
    {number(AT(checkpoint_seconds), 0, 1e6), "300", "Training time between checkpoints. 0 is never.", nullptr, train, false},

    {whole(AT(data.downscale), 1, kMaxDownscale, "auto"), "auto", "Divides the width and height of every view. `auto` is 1, unless training on the CPU needs more to meet `scale.cpu_pixels`.", nullptr, render},
    {boolean(AT(data.eval)), "false", "Holds out every 8th photo by name, unless the dataset has its own splits.", nullptr, render},
    {whole(AT(data.withhold), 2, 1000, "none"), "none", "Scores on every Nth training photo, left out of training, and ignores the held-out views. For tuning.", nullptr, render},
    {choice(AT(data.masks), {"ignore", "empty", "none"}), "ignore", "What a mask's dark pixels mean: that they do not count, or that nothing is there. `none` leaves masks unread.", nullptr, render},

    {boolean(AT(refine.exposure)), "auto", "Fits each photo's exposure and white balance. The model keeps their average. `auto` does so if they vary.", nullptr, replay, true, {1, "false"}},
    {boolean(AT(refine.vignetting)), "auto", "Fits the lens's falloff towards the corners, the same for all photos. The model is left without it. `auto` does so if it is strong and the exposure varies.", nullptr, replay, true, {1, "false"}},
    {boolean(AT(refine.poses)), "auto", "Corrects each training camera's pose. `auto` tries it, and goes on only if the poses turn out to be wrong.", nullptr, replay, true, {1, "false"}},
    {boolean(AT(refine.passers_by)), "true", "Gives little weight to patches of a photo that are far from what the other photos show.", nullptr, replay, true, {1, "false"}},
    {number(AT(refine.pose_rate), 0, 0.1), "0.0003", "The first learning rate of poses, in radians.", posed},

    {whole(AT(scale.steps), 1, kMaxSteps), "5000", "`auto` steps for 100 photos of 800×800.", auto_steps, train, true, {1, "6500", true}},
    {number(AT(scale.steps_power), 0, 1), "0.8", "`auto` steps grow as the photos' summed side lengths to this power.", auto_steps, train, true, {1, "0.85", true}},
    {number(AT(scale.min_side), 0, 100'000), "640", "In that sum, a photo's side counts as at least this many pixels.", auto_steps, train, true, {1, "0"}},
    {whole(AT(scale.min_steps), 1, kMaxSteps), "2500", "The fewest `auto` steps on a GPU, for small sets of photos.", on_gpu, train, true, {1, "1"}},
    {number(AT(scale.cpu_steps), 0.001, 1), "0.25", "The share of `auto` steps that a CPU takes.", on_cpu<auto_steps>},
    {whole(AT(scale.cpu_min_steps), 1, kMaxSteps), "1200", "The fewest `auto` steps on a CPU.", on_cpu<auto_steps>, train, true, {1, "1"}},
    {whole(AT(scale.splats), 1, kMaxSplats, "none"), "450000", "The `auto` budget for 100 photos of 800×800.", auto_counts, train, true, {1, "400000", true}},
    {number(AT(scale.splats_power), 0, 1), "0.5", "The `auto` budget grows as the photos' summed pixels to this power.", scaled<auto_counts>},
    {number(AT(scale.detail), 0, 1000), "2.3", "Raises the `auto` budget to about this many splats for each pixel of fine detail in one of 100 photos.", scaled<auto_counts>, train, true, {1, "0"}},
    {number(AT(scale.cpu_splats), 0.001, 1), "0.4", "The share of the `auto` budget that a CPU takes. It is not cut below this share of `scale.splats`.", on_cpu<scaled<auto_splats>>, train, true, {1, "0.3", true}},
    {whole(AT(scale.cpu_pixels), 1, 1'000'000'000, "none"), "1100000", "On a CPU, `auto` downscales until the mean of 100 photos has at most this many pixels. Four times as many photos get half.", on_cpu<auto_downscale>},

    {path(AT(seeding.model)), "", "A splat file or run folder to start from, in place of points."},
    {whole(AT(seeding.count), 1, kMaxSplats), "50000", "Random points to start from, where the dataset has no points.", from_points},
    {boolean(AT(seeding.carve)), "true", "Places and colours random points by the photos and their alpha. Otherwise they fill a grey cube.", from_points},
    {whole(AT(seeding.stereo), 1, 100'000'000, "none"), "1600000", "Stereo finds surfaces in copies of the photos with about this many pixels in all. They add points.", from_points, train, true, {1, "none"}},
    {boolean(AT(seeding.sky)), "true", "Adds a far dome of splats if the photos show sky, and marks it."},
    {number(AT(seeding.densify), 1, 64), "1", "Multiplies the dataset's points, by adding more between neighbours.", from_points},
    {number(AT(seeding.share), 0.001, 1), "0.4", "The most of the budget that the first splats may take.", from_points},
    {number(AT(seeding.opacity), 0.005, 0.99), "0.1", "The first splats' opacity.", from_points},
    {number(AT(seeding.scale), 0.01, 10), "1", "The first splats' size, in RMS distances to three neighbours.", from_points},

    {number(AT(loss.l1), 0, 1000), "0.8", "The weight of the mean absolute error.", nullptr, replay},
    {number(AT(loss.l2), 0, 1000), "6", "The weight of the mean squared error.", nullptr, replay},
    {number(AT(loss.ssim), 0, 1000), "0.35", "The weight of 1 − SSIM.", nullptr, replay, true, {1, "0.2"}},
    {among(AT(loss.window), {"7", "11"}), "7", "The width of SSIM's window in the loss. Scores always use 11.", with_ssim, replay, true, {1, "11", true}},
    {number(AT(loss.opacity), 0, 10), "0", "The weight of the splats' mean opacity.", nullptr, replay},
    {number(AT(loss.scale), 0, 10), "0", "The weight of the splats' mean size.", nullptr, replay},
    {number(AT(loss.alpha), 0, 1000), "0", "The weight of the mean absolute difference between the render's alpha and the photo's.", nullptr, replay, true, {1, "0"}},
    {number(AT(loss.normals), 0, 1000), "0.04", "The weight of normal consistency: that splats face as their depths do.", with_surface, replay, true, {1, "0.04"}},
    {number(AT(loss.bulk), 0, 1000), "0.02", "The weight of how thick the splats are, and how large in the picture.", with_surface, replay, true, {1, "0.02"}},
    {number(AT(loss.free_space), 0, 1000), "0.07", "The weight of the share of a picture that is sky, but is painted from below the dome.", with_sky, train, true, {1, "0"}},

    {number(AT(adam.beta1), 0, 0.9999), "0.93", "The decay of the gradient's mean.", nullptr, replay, true, {1, "0.87", true}},
    {number(AT(adam.beta2), 0, 0.999999), "0.999", "The decay of the gradient's mean square.", nullptr, replay},
    {number(AT(adam.epsilon), 1e-20, 0.01), "1e-15", "Added to the gradient's RMS before dividing by it.", nullptr, replay},
    {number(AT(adam.lookahead), 0, 1), "0.1", "The newest gradient's share of a step, beside the mean's, as in Nesterov's method.", nullptr, replay, true, {1, "0"}},
    {choice(AT(adam.bands), {"own", "shared"}), "shared", "Whether the higher SH bands have moments of their own, or are stepped by the base colour's mean square, which halves the bytes that a step moves.", with_sh, replay, true, {1, "own"}},
    {choice(AT(adam.updated), {"all", "visible", "painted"}), "painted", "The splats that a step updates: all, those in view, or those that coloured a pixel.", nullptr, replay},

    {number(AT(rates.means), 0, 1), "0.00018", "The first learning rate of positions, in extents."},
    {number(AT(rates.means_end), 1e-6, 100), "0.012", "Its last rate over its first. Every rate moves exponentially."},
    {number(AT(rates.scales), 0, 1), "0.028", "The first learning rate of log sizes."},
    {number(AT(rates.scales_end), 1e-6, 100), "0.22", "Its last rate over its first."},
    {number(AT(rates.rotations), 0, 1), "0.01", "The first learning rate of rotations.", nullptr, train, true, {1, "0.002", true}},
    {number(AT(rates.rotations_end), 1e-6, 100), "0.25", "Its last rate over its first."},
    {number(AT(rates.opacities), 0, 1), "0.08", "The first learning rate of opacity logits."},
    {number(AT(rates.opacities_end), 1e-6, 100), "0.35", "Its last rate over its first."},
    {number(AT(rates.colours), 0, 1), "0.0035", "The first learning rate of base colours.", nullptr, train, true, {1, "0.004", true}},
    {number(AT(rates.colours_end), 1e-6, 100), "0.3", "Its last rate over its first."},
    {number(AT(rates.sh), 0, 1), "0.0015", "The first learning rate of view-dependent colour.", with_sh, train, true, {1, "0.001", true}},
    {number(AT(rates.sh_end), 1e-6, 100), "0.5", "Its last rate over its first.", with_sh, train, true, {1, "0.35", true}},
    {number(AT(rates.cool_down), 0, 1), "0.15", "Over this last share of the run, every rate also falls evenly to a hundredth. 0 is off.", nullptr, train, true, {1, "0"}},
    {boolean(AT(rates.by_distance)), "true", "Scales a position's rate by its distance from the camera, over the subject's.", nullptr, train, true, {1, "false"}},

    {number(AT(schedule.sh_every), 0, 1), "0.08", "The share of the run after which each further SH band joins. 0 starts with all.", adding_bands},
    {among(AT(schedule.coarse_factor), {"auto", "1", "2", "4", "8"}), "auto", "Training starts on photos reduced by this, and halves the factor at even intervals. `auto` is 2, but 1 for photos under 0.1 megapixels or with a loss of your own.", nullptr, train, true, {1, "1"}},
    {number(AT(schedule.coarse_until), 0, 1), "0.35", "When training reaches full size.", coarse, train, true, {1, "0.2"}},
    {number(AT(schedule.surface_from), 0, 1), "0.1", "When the terms of `surface` start.", with_surface, train, true, {1, "0.1"}},
    {number(AT(schedule.surface_until), 0, 1), "0.8", "When they end, so that the last steps serve the pictures alone.", with_surface, train, true, {1, "0.8"}},
    {whole(AT(schedule.surface_every), 1, 100), "4", "They act on one step in so many, which then takes over twice as long.", with_surface, train, true, {1, "4"}},
    {whole(AT(schedule.average_snapshots), 1, 100), "1", "The model is the mean of this many snapshots, of which the last is the final step."},
    {number(AT(schedule.average_from), 0, 1), "0.95", "When the first snapshot is taken.", averaged},

    {choice(AT(density.policy), {"guided", "original", "mcmc", "none"}), "guided", "How splats are added and removed. A policy other than the preset's brings its own defaults."},
    {number(AT(density.from), 0, 1), "0.03", "When growth starts.", any_policy},
    {number(AT(density.until), 0, 1), "0.62", "When growth ends.", any_policy},
    {number(AT(density.every), 1e-6, 1), "0.016", "The share of the run between ticks, at which splats are added and removed.", any_policy},
    {whole(AT(density.min_steps), 1, 100'000), "20", "The fewest steps between ticks, for short runs.", any_policy},
    {number(AT(density.min_opacity), 0, 0.9), "0.01", "Fainter splats are removed at a tick.", any_policy},
    {number(AT(density.max_size), 0, 1000), "0", "Larger splats, in extents, are removed at a tick; by `original` only after the first fade. 0 is off.", scored},
    {number(AT(density.clearance), 0, 1), "0.3", "Splats nearer to a camera than this share of the way to its nearest points are removed at a tick. 0 is off.", guided},
    {choice(AT(density.score), {"gradient", "absolute_gradient", "error"}), "absolute_gradient", "What is summed over views to rank splats for growth.", guided},
    {number(AT(density.views_power), 0, 2), "0.75", "The score is divided by the views that the splat coloured, to this power.", guided},
    {number(AT(density.opacity_power), 0, 4), "0.75", "The score is multiplied by opacity to this power.", guided, train, true, {1, "0.5", true}},
    {number(AT(density.threshold), 0, 1e6), "0.0005", "Only splats that score more than this grow.", scored, train, true, {1, "0.0004", true}},
    {number(AT(density.witnesses), 1, 1000), "4", "A splat that fewer photos than this share has its score cut by the square of that ratio. 1 is off.", guided, train, true, {1, "1"}},
    {whole(AT(density.usual_splats), 1, kMaxSplats, "auto"), "auto", "The count that the photos are taken to support. A larger budget is spent late, and asks for twice the witnesses. `auto` is a GPU's `auto` budget.", guided, train, true, {1, "500000000"}},
    {number(AT(density.ramp_power), 0.05, 10), "0.6", "The count may rise to the budget as the growth window's progress to this power.", guided},
    {choice(AT(density.division), {"bisect", "split"}), "bisect", "A splat grows into two halves along its longest axis, or into two smaller ones drawn from it.", guided},
    {number(AT(density.clone_below), 0, 1000), "0", "Splats up to this size, in extents, are cloned rather than divided.", scored},
    {number(AT(density.growth), 0, 10), "0.05", "The share by which the count grows at a tick.", only<Policy::mcmc>},
    {number(AT(density.noise), 0, 1e8), "0", "Random motion of faint splats, as a multiple of the positions' learning rate.", only<Policy::guided, Policy::mcmc>},
    {number(AT(density.fade_every), 0, 1), "0.08", "The share of the run between fades of every opacity, during growth. `guided` has none if that is under five times `min_steps`. 0 is never.", scored, train, true, {1, "0.12", true}},
    {number(AT(density.fade_factor), 0.001, 1), "0.5", "A fade multiplies opacity by this.", fading},
    {number(AT(density.fade_ceiling), 0.005, 1), "1", "A fade leaves no opacity above this.", fading},
    {number(AT(density.min_contribution), 0, 1000), "0.1", "At a tick that has seen every view, splats that painted fewer pixels than this in each are removed. 0 is off.", guided},
    {number(AT(density.survey_every), 0, 1), "0.2", "The share of the run between ticks that wait until they have seen every view. 0 is never.", surveyed},
    {number(AT(density.prune_at), 0, 1), "0", "When a last pruning by contribution starts, after growth. 0 is never.", guided},
    {number(AT(density.prune_contribution), 0, 1000), "0.25", "It removes splats that painted fewer pixels than this in each view.", pruning},
    {number(AT(density.prune_share), 0, 0.95), "0", "It removes at least this share of the splats, least contribution first.", pruning},
  };
  // clang-format on
}

// The other options concern the loss, the backward pass or training's approximations.
bool acts_on_renders(std::string_view option) {
  constexpr std::array<std::string_view, 6> kNames{"culling", "emit_pairs", "tile_sort",
                                                   "scan",    "binning",    "tile_order"};
  return std::ranges::count(kNames, option) > 0;
}

}  // namespace

std::span<const Setting> setting_table() {
  static std::deque<std::string> backend_keys;
  static const std::vector<Setting> table = [] {
    std::vector<Setting> all = declare();
    for (const Option& option : options()) {
      const std::string& key = backend_keys.emplace_back(fmt::format("backend.{}", option.name));
      all.push_back({backend_option(key, option), "auto", option.meaning, nullptr,
                     acts_on_renders(option.name) ? Purpose::render : Purpose::replay, false});
    }
    return all;
  }();
  return table;
}

const Setting* find_setting(std::string_view key) {
  return find_by(setting_table(), key, [](const Setting& setting) { return setting.field.key; });
}

}  // namespace splat
