#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "formats/html/html.h"
#include "formats/models/chunk_folder.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "run/allowed.h"
#include "run/backdrop.h"
#include "run/edits.h"
#include "run/inputs.h"
#include "run/jobs.h"
#include "run/merging.h"
#include "run/metrics.h"
#include "run/overwriting.h"
#include "run/run_folder.h"
#include "run/staging.h"

namespace splat {
namespace {

std::optional<Vec3d> up_of(const ConvertJob& job, const std::optional<Orbit>& own) {
  if (job.upright.empty()) return std::nullopt;
  const std::string text = lower_case(job.upright);
  if (text == "cameras") {
    if (own) return own->up;
    throw UsageError(
        "--upright cameras needs IN to be a run folder, or its model; name an axis instead");
  }
  for (const std::string_view axis : kAxisNames) {
    if (text == axis || (axis.size() == 1 && text == fmt::format("+{}", axis)))
      return axis_named(axis);
  }
  if (const auto n = numbers_in(text, 3)) {
    const Vec3d up{n->at(0), n->at(1), n->at(2)};
    if (length(up) > 0) return up;
  }
  throw UsageError(
      "--upright takes x, y, z, -x, -y, -z, a direction such as 0,0.6,0.8, or cameras");
}

bool is_for_globe(const ConvertJob& job) { return job.output.filename() == kTilesetName; }

std::string_view placed_by(const ConvertJob& job) {
  return is_for_globe(job) ? "a tileset's place on Earth" : "--gps-origin";
}

// Checks all that can be before the model is read.
ModelFormat checked_format(const ConvertJob& job, const SettingSources& sources,
                           const Backdrop& backdrop) {
  kFormatVersion.check(job.format_version);
  check_edits(job);
  require_given(!job.model.empty(), "IN");
  const ModelFormat format = format_to_write(job.output, job.format_version);
  for (const auto& [option, is_given] : {std::pair{"--background", backdrop.is_typed()},
                                         {"--title", !job.title.empty()},
                                         {"--spin", job.spin},
                                         {"--stream", job.stream}}) {
    if (is_given && format != ModelFormat::html)
      throw usage_error("{} needs OUT to end in .html", option);
  }
  require_effect(format != ModelFormat::html || !job.merge.empty() || !(job.scale || job.move),
                 "--scale or --move", "on a web page without --merge");
  if (job.points && format != ModelFormat::ply)
    throw UsageError("--points needs OUT to be a plain .ply");
  require_effect(!job.points || !job.sh_degree, "--sh-degree", "with --points");
  if (format == ModelFormat::splat && job.sh_degree > 0) {
    throw UsageError("a .splat file holds only --sh-degree 0");
  }
  if (job.gps_origin && !holds_notes(job.output, job.format_version))
    throw UsageError("--gps-origin cannot be written to a .splat file or to SPZ 4");
  if (job.gps_origin && moves_freely(job))
    throw usage_error("{} would be wrong after --upright, --scale, --turn or --move",
                      placed_by(job));
  JobInputs inputs{job.model, {}, {{"--config", sources.config}, {"--edits", job.edits}}};
  for (const fs::path& more : job.merge) {
    require_given(!more.empty(), "--merge");
    inputs.files.emplace("--merge", fs::is_directory(more) ? model_in(more) : more);
  }
  protect_inputs(inputs, {&job.output, 1});
  if (has_levels(format)) require_own_index(job.output);
  if (job.stream) {
    const fs::path index = index_beside(job.output);
    protect_inputs(inputs, {&index, 1});
    require_own_index(index);
  }
  return format;
}

void check_frame(const ConvertJob& job, const Edited& edited, bool is_survey) {
  if (is_survey && !job.merge.empty() &&
      (edited.is_in_world || job.scale || job.turn || !job.upright.empty()))
    throw UsageError("a survey that is turned or scaled would not meet another; merge them first");
  if (edited.is_in_world && edited.world.source != World::Source::none && !job.upright.empty())
    throw UsageError("give either --upright or the world frame, which is upright already");
  if ((edited.is_in_world || moves_freely(job) || job.points || !job.merge.empty()) &&
      run_of(job.output) != job.output) {
    throw UsageError(
        job.output.string() +
        " would be taken for the run's own model, in the run's frame; choose another name");
  }
}

Fix gps_origin_of(const ConvertJob& job, const OpenedModel& model, const Edited& edited) {
  if (edited.world.gps) return edited.world.gps->origin;
  if (model.gps_origin && !edited.is_in_world) return *model.gps_origin;
  const std::string& fault = edited.world.gps_fault;
  throw usage_error("{} needs a run that was placed by GPS{}", placed_by(job),
                    fault.empty() ? "" : ", but " + fault);
}

void mention_saved_edits(const ConvertJob& job, Observer& observer) {
  if (const fs::path saved = edits_file_of(job.model); job.edits.empty() && is_file(saved))
    observer.note(fmt::format("To apply the viewer's edits, add --edits {}", saved.string()));
}

Report report_of(const ConvertJob& job, ModelFormat format, Handover& result, size_t count,
                 const Observer& observer) {
  // The report is of what the file holds.
  Splats& splats = result.splats;
  if (job.points || format == ModelFormat::tiles) drop_sky(splats, result.notes.sky);
  if (format == ModelFormat::splat || job.points) set_sh_degree(splats, 0);
  if (format == ModelFormat::splat || format == ModelFormat::glb || format == ModelFormat::tiles ||
      job.points)
    splats.antialiased = false;
  const uintmax_t bytes =
      (has_levels(format) ? bytes_with_chunks(job.output) : fs::file_size(job.output)) +
      (job.stream ? bytes_with_chunks(index_beside(job.output)) : 0);
  return observer.report(
      fmt::format("Wrote {} of {} splats, {}, to {} ({:.2f} MB).", splats.size(), count,
                  job.points ? "as points" : fmt::format("with SH degree {}", splats.sh_degree),
                  job.output.string(), static_cast<double>(bytes) / 1e6),
      model_json(splats, result.notes.origin));
}

}  // namespace

Report run_convert(const ConvertJob& asked, const SettingSources& given, Observer& observer) {
  ConvertJob job = asked;
  job.gps_origin |= is_for_globe(job);
  SettingSources sources = given;
  const Backdrop backdrop(sources);
  const ModelFormat format = checked_format(job, sources, backdrop);
  const bool is_page = format == ModelFormat::html;
  const SpzAxes axes =
      one_of("--spz-axes", job.spz_axes, kSpzAxesNames) == "rub" ? SpzAxes::rub : SpzAxes::rdf;
  std::vector<edits::Edit> list = saved_edits(job.edits);
  OpenedModel model = open_model(job.model, axes);
  const History& history = model.history;
  const bool has_origin = !is_page && !is_for_globe(job);
  require_effect(!job.drop_origin || (has_origin && history.origin != Vec3d{}), "--drop-origin",
                 ": there is no survey origin to write");
  require_effect(!job.drop_sky || history.sky.exists(), "--drop-sky",
                 ": the model has no marked sky");
  const bool keeps_origin = has_origin && !job.drop_origin;
  try {
    require_origin_fits(job.output, keeps_origin ? history.origin : Vec3d{}, job.format_version);
  } catch (const UsageError& error) {
    throw usage_error("{}; or give --drop-origin", error.what());
  }
  if (!job.spz_axes.empty() && model.format != ModelFormat::spz && format != ModelFormat::spz) {
    throw UsageError("--spz-axes needs IN or OUT to be an SPZ file");
  }
  if (is_for_globe(job) && history.run.empty() && !model.gps_origin) {
    throw UsageError(
        "3D Tiles need a run that was placed by GPS, or a file written with --gps-origin");
  }
  observer.warn_all(model.warnings);
  mention_saved_edits(job, observer);

  std::ranges::move(edits_of(job, model), std::back_inserter(list));
  Site site;
  if (is_page || !list.empty() || !job.upright.empty())
    site = site_of(model, is_page || need_cameras(list) ? Cameras::wanted : Cameras::unwanted,
                   observer);
  const std::optional<Vec3d> up = up_of(job, site.orbit);
  const Edited edited = edited_by(list, {model.state.splats, history.sky, site}, job.model);
  check_frame(job, edited, history.origin != Vec3d{});

  sources.base = model.settings;
  const Settings settings = load_settings(sources, Purpose::render);
  size_t count = model.state.splats.size();
  Handover result{std::move(model.state.splats),
                  notes_of(settings, keeps_origin || !job.merge.empty() ? history.origin : Vec3d{},
                           history.sky),
                  std::move(site)};
  WriteOptions& notes = result.notes;
  if (job.gps_origin) notes.gps_origin = gps_origin_of(job, model, edited);
  notes.as_points = job.points;
  result.carry_out(edited);
  place(result, job, up);
  count -= result.splats.size();
  for (const fs::path& more : job.merge) merge_into(result, more, axes, observer);
  count += result.splats.size();
  set_sh_degree(result.splats,
                std::min(job.sh_degree.value_or(kMaxShDegree), result.splats.sh_degree));
  if (!keeps_origin) notes.origin = {};
  notes.version = job.format_version;
  notes.spz_axes = axes;
  if (is_page) {
    notes.page = {.title = job.title.empty() ? title_of(job.model) : job.title,
                  .shows_title = !job.title.empty(),
                  .background = backdrop.colour(settings),
                  .spins = job.spin,
                  .streams = job.stream};
    result.stage_page();
  }
  observer.warn_all(write_model(job.output, result.splats, notes));
  if (is_for_globe(job)) observer.note(job.output.string() + " says where on Earth the scene is.");
  return report_of(job, format, result, count, observer);
}

}  // namespace splat
