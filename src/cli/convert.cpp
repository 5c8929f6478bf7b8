#include <fmt/format.h>

#include <algorithm>

#include "base/text_reader.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/overwriting.h"
#include "cli/results.h"
#include "cli/showing.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "run/inputs.h"
#include "splat/error.h"
#include "viewer/export.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEndings = ".ply, .compressed.ply, .splat, .spz, .sog, .glb or .html";

struct Box {
  Vec3f low, high;

  [[nodiscard]] bool holds(Vec3f p) const {
    return low.x <= p.x && p.x <= high.x && low.y <= p.y && p.y <= high.y && low.z <= p.z &&
           p.z <= high.z;
  }
};

// Nothing unless the text is `count` finite numbers, apart by commas or spaces.
std::optional<std::vector<float>> numbers_in(std::string text, size_t count) {
  std::ranges::replace(text, ',', ' ');
  TextReader words({}, text);
  std::vector<float> numbers;
  for (words.next_line(); !words.rest().empty();) {
    const std::optional<float> number = parse_number<float>(words.word());
    if (!number || !std::isfinite(*number)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers.size() == count ? std::optional(numbers) : std::nullopt;
}

std::optional<Box> crop_of(const Arguments& arguments) {
  if (!arguments.has("--crop")) return std::nullopt;
  if (const auto n = numbers_in(arguments.text("--crop"), 6)) {
    const Box box{{n->at(0), n->at(1), n->at(2)}, {n->at(3), n->at(4), n->at(5)}};
    if (box.holds(box.low)) return box;
  }
  throw UsageError("--crop takes the low corner and then the high one, such as -1,-1,0,1,1,2");
}

std::optional<Vec3d> up_of(const Arguments& arguments, const std::optional<Orbit>& own) {
  if (!arguments.has("--upright")) return std::nullopt;
  const std::string text = lower_case(arguments.text("--upright"));
  if (text == "cameras") {
    if (own) return own->up;
    throw UsageError(
        "--upright cameras needs IN to be a run folder, or its model; name an axis instead");
  }
  for (const auto& [name, axis] :
       {std::pair<std::string, Vec3d>{"x", {1, 0, 0}}, {"y", {0, 1, 0}}, {"z", {0, 0, 1}}}) {
    if (text == name || text == "+" + name) return axis;
    if (text == "-" + name) return -1.0 * axis;
  }
  if (const auto n = numbers_in(text, 3)) {
    const Vec3d up{n->at(0), n->at(1), n->at(2)};
    if (length(up) > 0) return up;
  }
  throw UsageError(
      "--upright takes x, y, z, -x, -y, -z, a direction such as 0,0.6,0.8, or cameras");
}

// Nothing for a web page.
std::optional<ModelFormat> format_of(const Arguments& arguments, const WriteOptions& options) {
  const fs::path output = arguments.text("OUT");
  if (viewer::is_html(output)) {
    if (options.version) throw UsageError("a .html file has no versions to choose from");
    return std::nullopt;
  }
  const auto is_named = [name = lower_case(output.string())](std::string_view ending) {
    return name.ends_with(fmt::format(".{}", ending));
  };
  if (std::ranges::none_of(viewer::kFormats, is_named)) {
    throw UsageError(fmt::format("{}: the name must end in {}", output.string(), kEndings));
  }
  if (arguments.has("--background")) throw UsageError("--background needs OUT to end in .html");
  return format_to_write(output, options.version);
}

// For splats that have been turned so that `up`, if there is one, is -Y.
viewer::Staging staging_for(const Arguments& arguments, const OpenedModel& model,
                            const std::optional<Orbit>& own, std::optional<Vec3d> up) {
  SettingSources sources = arguments.sources;
  sources.base = model.settings;
  viewer::Staging staging{title_of(arguments.text("IN")),
                          own ? *own : orbit_of(model.state.splats, {0, -1, 0}),
                          background_of(load_settings(sources, Purpose::render))};
  if (up && own) {
    const Mat3<double> turn = upright_from(*up);
    staging.home = {turn * own->centre, turn * normalized(*up), turn * own->eye, own->zoom};
  }
  return staging;
}

int run_convert(const Arguments& arguments) {
  const fs::path input = arguments.text("IN");
  const fs::path output = arguments.text("OUT");
  WriteOptions options;
  if (arguments.has("--format-version")) {
    options.version = arguments.integer("--format-version", 0, 1, 99);
  }
  if (arguments.text("--spz-axes") == "rub") options.spz_axes = SpzAxes::rub;
  const std::optional<ModelFormat> format = format_of(arguments, options);
  const int degree = arguments.integer("--sh-degree", kMaxShDegree, 0, kMaxShDegree);
  if (format == ModelFormat::splat && arguments.has("--sh-degree") && degree > 0) {
    throw UsageError("a .splat file holds only --sh-degree 0");
  }
  const double min_opacity = arguments.number("--min-opacity", 0, 0, 1);
  const std::optional<Box> crop = crop_of(arguments);
  protect_inputs(arguments, {&output, 1});
  if (arguments.has("--upright") && run_of(output) != output) {
    throw UsageError(
        output.string() +
        " would be taken for the run's own model, in the run's frame; choose another name");
  }

  OpenedModel model = open_model(input, options.spz_axes);
  const bool needs_orbit = !format || lower_case(arguments.text("--upright")) == "cameras";
  const std::optional<Orbit> own = needs_orbit ? orbit_of_run(model) : std::nullopt;
  const std::optional<Vec3d> up = up_of(arguments, own);
  if (arguments.has("--drop-origin") && (!format || model.history.origin == Vec3d{})) {
    throw UsageError("--drop-origin would have no effect: there is no survey origin to write");
  }
  if (format && !arguments.has("--drop-origin")) options.origin = model.history.origin;
  options.over_white = model.settings && model.settings->background == Background::white;
  try {
    if (format) require_origin_fits(output, options.origin, options.version);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}; or give --drop-origin", error.what()));
  }
  if (arguments.has("--spz-axes") && model.format != ModelFormat::spz &&
      format != ModelFormat::spz) {
    throw UsageError("--spz-axes needs IN or OUT to be an SPZ file");
  }
  warn_all(model.warnings);
  Splats& splats = model.state.splats;
  const size_t count = splats.size();
  keep_if(splats, [&](size_t i) {
    return (!crop || crop->holds(splats.means[i])) &&
           sigmoid<double>(splats.opacity_logits[i]) >= min_opacity;
  });
  if (count > 0 && splats.size() == 0) {
    throw FileError(input, fmt::format("none of its {} splats would be left", count));
  }
  set_sh_degree(splats, std::min(degree, splats.sh_degree));
  if (up) {
    transform(splats, upright_from(*up));
    options.origin = upright_from(*up) * options.origin;
  }

  warn_all(format ? write_model(output, splats, options)
                  : viewer::write_html(output, splats, staging_for(arguments, model, own, up)));
  // The report is of what the file holds.
  if (format == ModelFormat::splat) set_sh_degree(splats, 0);
  if (format == ModelFormat::splat || format == ModelFormat::glb) splats.antialiased = false;
  const bool json = arguments.has("--json");
  print_outcome(json,
                json ? model_json(splats, options.origin)
                     : fmt::format("Wrote {} of {} splats, with SH degree {}, to {} ({:.2f} MB).",
                                   splats.size(), count, splats.sh_degree, output.string(),
                                   static_cast<double>(fs::file_size(output)) / 1e6));
  return 0;
}

}  // namespace

Command convert_command() {
  return {
      "convert",
      "Write a model in another format, trimmed or turned upright.",
      {{.name = "IN", .help = "A splat file, a checkpoint or a run folder.", .required = true},
       {.name = "OUT", .help = fmt::format("A name that ends in {}.", kEndings), .required = true},
       {"--sh-degree", "Keep the SH only up to this degree, 0 to 3.", "D"},
       {"--crop", "Keep the splats whose centres are in this box of IN's frame.",
        "X0,Y0,Z0,X1,Y1,Z1"},
       {"--min-opacity", "Drop splats that are fainter than this, 0 to 1.", "A"},
       {"--upright",
        "Turn the scene so that viewers show this direction of IN as up:\n"
        "x, y, z, -x, -y, -z, X,Y,Z or, for a run folder, cameras.",
        "UP"},
       {.name = "--background",
        .help = "Of a .html file. The default is the run's, or black.",
        .value_name = "COLOUR",
        .setting = "background"},
       {"--format-version", "Of SPZ, 2 to 4 (default 3), or of SOG, 2 (default) or 3.", "N"},
       {.name = "--drop-origin",
        .help = "Leave out a survey's origin, which not every format can hold.",
        .kind = Parameter::Kind::flag},
       {.name = "--spz-axes",
        .help = "The axes of SPZ files: a PLY's (rdf, the default) or the specification's.",
        .choices = {"rdf", "rub"}},
       threads_parameter()},
      run_convert};
}

}  // namespace splat::cli
