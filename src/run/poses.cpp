#include <fmt/format.h>

#include "base/ranges.h"
#include "config/effect.h"
#include "raster/devices.h"
#include "run/allowed.h"
#include "run/importing.h"
#include "run/inputs.h"
#include "run/jobs.h"
#include "run/json.h"
#include "run/overview.h"

namespace splat {
namespace {

void check_device_suits(const SettingSources& sources, const Settings& settings, bool is_colmap) {
  require_effects(sources, [&](const Assignment& typed) {
    if (typed.key != "device") return "";
    if (settings.device == DeviceChoice::reference) return ": it only renders";
    const bool asks_for_gpu = is_gpu(kind_of(settings.device).value_or(EngineKind::cpu));
    return is_colmap && asks_for_gpu ? "with --sfm colmap" : "";
  });
}

// The command that found them may be given again, but not one that asks for others.
void check_kept_suit(const SettingSources& sources, const Settings& settings,
                     const capture::Kept& kept) {
  const capture::Record& record = kept.record;
  const std::string why =
      fmt::format(": poses are already kept in {}; give -o to find others", kept.folder.string());
  const bool is_other_device =
      settings.device != DeviceChoice::automatic &&
      (settings.device == DeviceChoice::cuda) != (record.device == name_of(EngineKind::cuda));
  require_effects(sources, [&](const Assignment& typed) {
    const bool differs = typed.key == "seed" ? std::cmp_not_equal(settings.seed, record.seed)
                                             : typed.key == "device" && is_other_device;
    return differs ? std::string_view(why) : "";
  });
}

Sketch sketch_of_kept(const fs::path& folder) {
  const Dataset dataset = survey_dataset(folder, needs_turning_upright(folder)).dataset;
  return sketch_of(dataset.train, dataset.points);
}

Report poses_report(const capture::Kept& kept, bool is_new, const Observer& observer) {
  const capture::Record& record = kept.record;
  const std::string folder = kept.folder;
  const std::string picture = kept.folder / capture::kOverviewFile;
  const auto rounded = [](double seconds) { return std::round(1000 * seconds) / 1000; };
  const auto stages = mapped(record.stages, [&](const capture::StageTime& stage) {
    return OrderedJson{{"name", stage.name},
                       {"seconds", rounded(stage.seconds)},
                       {"cpu_seconds", rounded(stage.cpu_seconds)}};
  });
  const std::optional<double>& error = record.reprojection_error;
  const OrderedJson json{{"folder", folder},
                         {"picture", picture},
                         {"sfm", capture::solver_name(record.solver)},
                         {"device", record.device.empty() ? "cpu" : record.device},
                         {"photos", record.photos},
                         {"registered", record.placed},
                         {"unregistered", record.lost},
                         {"points", error ? OrderedJson(record.points) : OrderedJson()},
                         {"reprojection_error", error ? OrderedJson(*error) : OrderedJson()},
                         {"reused", !is_new},
                         {"seconds", rounded(observer.seconds())},
                         {"stages", stages}};
  std::string text = fmt::format("Registered {} of {} photos", record.placed, record.photos);
  if (is_new) text += fmt::format(" in {:.1f} s", observer.seconds());
  if (error) {
    text += fmt::format(", with {} points and a reprojection error of {:.2f} px", record.points,
                        *error);
  }
  return observer.report(fmt::format("{}.\nDataset: {}\nPicture: {}", text, folder, picture),
                         indented(json));
}

}  // namespace

Report run_poses(const PosesJob& job, const SettingSources& sources, Observer& observer) {
  require_given(!job.data.empty(), "INPUT");
  Settings settings = load_settings(sources, Purpose::replay);
  const std::optional<capture::Solver> solver = solver_named(job.sfm);
  const bool is_colmap = solver == capture::Solver::colmap;
  check_device_suits(sources, settings, is_colmap);
  if (is_colmap) settings.device = DeviceChoice::cpu;
  // The driver starts while files are read and decoded.
  const PoseRequest request{job.output, solver, start_card(settings),
                            static_cast<uint64_t>(settings.seed)};
  const auto explain_cpu = [&] {
    if (settings.device == DeviceChoice::cpu) return;
    observer.notice("Using the CPU: " +
                    (settings.device == DeviceChoice::vulkan
                         ? "poses are found on CUDA or the CPU, not through Vulkan."
                         : describe(EngineKind::cuda).unavailable));
  };

  const capture::Source source = capture::open_source(job.data);
  if (const auto kept = job.output.empty() ? capture::find_kept(source, solver) : std::nullopt)
    check_kept_suit(sources, settings, *kept);
  std::optional<sfm::Glimpse> model;
  const auto keep = [&](sfm::Glimpse latest) { model = std::move(latest); };
  const capture::Kept kept =
      find_poses(source, request, observer, {.glimpse = keep, .on_cpu = explain_cpu});
  if (const fs::path picture = kept.folder / capture::kOverviewFile; !is_there(picture))
    write_render(picture, overview_of(model ? sketch_of(*model) : sketch_of_kept(kept.folder)));
  return poses_report(kept, model.has_value(), observer);
}

}  // namespace splat
