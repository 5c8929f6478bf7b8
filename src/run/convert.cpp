#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "run/allowed.h"
#include "run/edits.h"
#include "run/inputs.h"
#include "run/jobs.h"
#include "run/metrics.h"
#include "run/overwriting.h"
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

// Checks all that can be before the model is read.
ModelFormat checked_format(const ConvertJob& job, const SettingSources& sources) {
  kFormatVersion.check(job.format_version);
  check_edits(job);
  require_given(!job.model.empty(), "IN");
  const ModelFormat format = format_to_write(job.output, job.format_version);
  if (format != ModelFormat::html &&
      std::ranges::count(sources.typed(), "background", &Assignment::key) > 0) {
    throw UsageError("--background needs OUT to end in .html");
  }
  if (format == ModelFormat::splat && job.sh_degree > 0) {
    throw UsageError("a .splat file holds only --sh-degree 0");
  }
  protect_inputs({job.model, {}, {{"--config", sources.config}}}, {&job.output, 1});
  if (changes_frame(job) && run_of(job.output) != job.output) {
    throw UsageError(
        job.output.string() +
        " would be taken for the run's own model, in the run's frame; choose another name");
  }
  return format;
}

}  // namespace

Report run_convert(const ConvertJob& job, const SettingSources& sources, Observer& observer) {
  const ModelFormat format = checked_format(job, sources);
  const bool is_page = format == ModelFormat::html;
  const SpzAxes axes =
      one_of("--spz-axes", job.spz_axes, kSpzAxesNames) == "rub" ? SpzAxes::rub : SpzAxes::rdf;
  OpenedModel model = open_model(job.model, axes);
  const bool needs_orbit = is_page || lower_case(job.upright) == "cameras";
  const std::optional<Orbit> own = needs_orbit ? orbit_of_run(model, observer) : std::nullopt;
  const std::optional<Vec3d> up = up_of(job, own);
  require_effect(!job.drop_origin || (!is_page && model.history.origin != Vec3d{}), "--drop-origin",
                 ": there is no survey origin to write");
  require_effect(!job.drop_sky || model.history.sky.exists(), "--drop-sky",
                 ": the model has no marked sky");
  SettingSources with_runs = sources;
  with_runs.base = model.settings;
  WriteOptions options = notes_of(load_settings(with_runs, Purpose::render),
                                  is_page || job.drop_origin ? Vec3d{} : model.history.origin,
                                  job.drop_sky ? SkyMark() : model.history.sky);
  options.version = job.format_version;
  options.spz_axes = axes;
  try {
    require_origin_fits(job.output, options.origin, options.version);
  } catch (const UsageError& error) {
    throw usage_error("{}; or give --drop-origin", error.what());
  }
  if (!job.spz_axes.empty() && model.format != ModelFormat::spz && format != ModelFormat::spz) {
    throw UsageError("--spz-axes needs IN or OUT to be an SPZ file");
  }
  observer.warn_all(model.warnings);
  Splats& splats = model.state.splats;
  const size_t count = splats.size();
  trim(splats, job, model.history.sky);
  if (own) options.home = *own;
  place(splats, options, job, up);
  if (is_page) {
    options.title = title_of(job.model);
    if (!own) options.home = orbit_of(splats, {0, -1, 0});
  }
  observer.warn_all(write_model(job.output, splats, options));
  // The report is of what the file holds.
  if (format == ModelFormat::splat) set_sh_degree(splats, 0);
  if (format == ModelFormat::splat || format == ModelFormat::glb) splats.antialiased = false;
  return observer.report(fmt::format("Wrote {} of {} splats, with SH degree {}, to {} ({:.2f} MB).",
                                     splats.size(), count, splats.sh_degree, job.output.string(),
                                     static_cast<double>(fs::file_size(job.output)) / 1e6),
                         model_json(splats, options.origin));
}

}  // namespace splat
