#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "base/text_reader.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/drawing.h"
#include "cli/overwriting.h"
#include "cli/render_views.h"
#include "cli/results.h"
#include "sfm/source.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

void check_render_usage(const Arguments& arguments) {
  constexpr std::array kSources{"--data", "--cameras", "--orbit"};
  if (std::ranges::count_if(kSources, [&](const char* name) { return arguments.has(name); }) > 1) {
    throw UsageError("give exactly one of --data, --cameras and --orbit");
  }
  const bool video = wants_video(arguments);
  if (!video && capture::has_video_extension(arguments.text("--output"))) {
    throw UsageError("-o must be a folder, or end in .mp4: no other kind of video is written");
  }
  const bool still = wants_still(arguments);
  constexpr std::array kStills{".png", ".jpg", ".jpeg", ".npy"};
  if (still && std::ranges::count(kStills, lower_extension(arguments.text("--output"))) == 0) {
    throw UsageError("-o must end in .png, .jpg or .npy: no other kind of picture is written");
  }
  const bool orbit = wants_orbit(arguments);
  const bool data = !orbit && !arguments.has("--cameras");
  const bool path = arguments.has("--path") || arguments.has("--through");
  const auto need = [&](const char* option, bool has_effect, const char* reason) {
    if (!arguments.has(option) || has_effect) return;
    throw UsageError(fmt::format("{} would have no effect {}", option, reason));
  };
  need("--split", data, "without --data");
  need("--frames", orbit || path, "without --orbit or --path");
  need("--up", orbit, "without --orbit");
  need("--path", !orbit, "with --orbit");
  need("--through", !orbit, "with --orbit");
  need("--format", !video, "on a video");
  need("--format", !still, "when -o names the picture");
  need("--frames", !(still && path), "on one picture");
  need("--fps", video, "unless -o ends in .mp4");
  need("--downscale", !arguments.has("--size"), "with --size");
  if (!data) refuse_data_settings(arguments.sources, "data.downscale");
}

// The files of one layer.
std::vector<fs::path> files_of(Layer layer, const Arguments& arguments,
                               std::span<const View> views) {
  fs::path output = arguments.text("--output");
  if (wants_video(arguments) || wants_still(arguments)) {
    if (layer != Layer::colour)
      output.replace_extension(name_of(layer) + output.extension().string());
    return {output};
  }
  std::vector<fs::path> files(views.size());
  std::ranges::transform(views, files.begin(), [&](const View& view) {
    return output / name_of(layer) / (view.name + "." + arguments.text("--format", "png"));
  });
  return files;
}

void report(const Arguments& arguments, std::span<const View> views,
            std::span<const fs::path> files) {
  const fs::path folder = files.front().has_parent_path() ? files.front().parent_path() : ".";
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(),
                         [&](const fs::path& file) { return file.lexically_relative(folder); });
  if (arguments.has("--json")) {
    print_outcome(true, files_json(folder, names));
  } else if (wants_video(arguments)) {
    for (const fs::path& file : files) {
      print_result(fmt::format("Rendered {} frames of {}×{} into {}", views.size(),
                               views[0].camera.width, views[0].camera.height, file.string()));
    }
  } else if (wants_still(arguments)) {
    for (const fs::path& file : files) print_result("Rendered " + file.string());
  } else {
    print_result(fmt::format("Rendered {} views into {}", views.size(), folder.string()));
  }
}

int run_render(const Arguments& arguments) {
  check_render_usage(arguments);
  const bool video = wants_video(arguments);
  const double rate = frames_per_second(arguments);
  if (video) capture::require_programs({"ffmpeg"}, "writing a video");
  const Subject subject = open_subject(arguments, Purpose::render);
  const std::vector<View> views = chosen_views(arguments, subject);

  std::map<Layer, std::vector<fs::path>> layers;
  std::vector<fs::path> files;
  for (const Layer layer : {Layer::colour, Layer::depth, Layer::alpha}) {
    if (layer != Layer::colour && !arguments.has("--" + name_of(layer))) continue;
    layers[layer] = files_of(layer, arguments, views);
    std::ranges::copy(layers[layer], std::back_inserter(files));
  }
  protect_inputs(arguments, files);

  const std::unique_ptr<Engine> engine = viewing_engine(subject);
  Drawing drawing(*engine, views, background_of(subject.settings));
  for (const auto& [layer, paths] : layers) {
    if (paths.front().has_parent_path()) make_folder(paths.front().parent_path());
    if (video) {
      drawing.write_video(layer, paths.front(), rate);
    } else {
      drawing.write_pictures(layer, paths);
    }
  }
  report(arguments, views, files);
  return 0;
}

}  // namespace

Command render_command() {
  using enum Parameter::Kind;
  return {
      "render", "Draw a model as pictures or a video: from cameras, along a path or in orbit.",
      with_settings(
          {model_parameter(),
           {"--data",
            "Use the cameras of a dataset, or of a capture. The default is the run's own.", "DATA"},
           {"--cameras", "Use the cameras in a JSON list.", "FILE"},
           {.name = "--orbit", .help = "Circle the scene.", .kind = flag},
           {.name = "--path", .help = "Fly smoothly through the cameras.", .kind = flag},
           {"--through", "Fly through only these cameras, in this order.", "NAME,...", list},
           {.name = "--output",
            .help = "A folder for pictures, one .png, .jpg or .npy, or a video that ends in .mp4.",
            .value_name = "OUT",
            .required = true,
            .alias = "-o"},
           {.name = "--format",
            .help = "Of pictures. The default is png. npy is float32, not clamped.",
            .choices = {"png", "jpg", "npy"}},
           {.name = "--depth", .help = "Also write depth.", .kind = flag},
           {.name = "--alpha",
            .help = "Also write how much of each pixel is covered.",
            .kind = flag},
           {"--size", "The default is the cameras' own, and 800x800 for an orbit.", "WxH"},
           split_parameter(),
           {"--frames",
            "Of an orbit or a path. The default is 60 pictures, or some seconds of video.", "N"},
           {"--fps", "A video's frames a second. The default is 30.", "RATE"},
           {.name = "--up",
            .help = "The axis of an orbit. A run knows its own; otherwise it is -y.",
            .choices = {"x", "y", "z", "-x", "-y", "-z"}}},
          Purpose::render),
      run_render};
}

}  // namespace splat::cli
