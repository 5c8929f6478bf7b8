#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "cli/viewing.h"
#include "io/datasets/camera_list.h"
#include "io/datasets/downscale.h"
#include "io/files.h"
#include "io/images/image_io.h"
#include "io/text_reader.h"
#include "splat/error.h"
#include "train/render_each.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

void check_usage(const Arguments& arguments) {
  constexpr std::array kSources{"--data", "--cameras", "--orbit"};
  if (std::ranges::count_if(kSources, [&](const char* name) { return arguments.has(name); }) != 1) {
    throw UsageError("give exactly one of --data, --cameras and --orbit");
  }
  for (const auto& [option, source] :
       {std::pair{"--split", "--data"}, std::pair{"--frames", "--orbit"},
        std::pair{"--up", "--orbit"}}) {
    if (arguments.has(option) && !arguments.has(source)) {
      throw UsageError(fmt::format("{} would have no effect without {}", option, source));
    }
  }
  for (const auto* layer : {&arguments.sources.sets, &arguments.sources.flags}) {
    for (const Assignment& typed : *layer) {
      if ((typed.key == "data.eval" || typed.key == "data.withhold") && !arguments.has("--data")) {
        throw UsageError(
            fmt::format("{}: {} would have no effect without --data", typed.origin, typed.key));
      }
    }
  }
}

// A photo's name as a file name: without its extension, and with its folders only if needed.
void name_as_files(std::vector<View>& views) {
  const auto file_name = [](const std::string& name, bool with_folders) {
    fs::path path = fs::path(name).lexically_normal();
    const std::string extension = lower_case(path.extension().string());
    if (std::set<std::string>{".jpg", ".jpeg", ".png", ".webp"}.contains(extension)) {
      path.replace_extension();
    }
    std::string text = with_folders ? path : path.filename();
    std::ranges::replace(text, '/', '_');
    return text;
  };
  std::set<std::string> taken;
  for (const View& view : views) taken.insert(file_name(view.name, false));
  const bool with_folders = taken.size() < views.size();
  taken.clear();
  for (View& view : views) {
    const std::string stem = file_name(view.name, with_folders);
    view.name = stem;
    for (int n = 2; !taken.insert(view.name).second; ++n) view.name = fmt::format("{}-{}", stem, n);
  }
}

Orbit chosen_orbit(const Arguments& arguments, const Subject& subject) {
  if (!arguments.has("--up")) {
    if (const auto metrics = read_metrics(arguments.text("MODEL"))) return metrics->orbit;
  }
  const std::string up = arguments.text("--up", "z");
  const double sign = up.starts_with('-') ? -1 : 1;
  return orbit_of(
      subject.model.state.splats,
      {up.back() == 'x' ? sign : 0, up.back() == 'y' ? sign : 0, up.back() == 'z' ? sign : 0});
}

std::vector<View> chosen_views(const Arguments& arguments, const Subject& subject) {
  constexpr int kOrbitSize = 800;
  if (arguments.has("--data")) {
    auto views = open_split(arguments.text("--data"), arguments, subject, Purpose::render).views;
    name_as_files(views);
    return views;
  }
  std::vector<View> views =
      arguments.has("--cameras")
          ? read_camera_list(arguments.text("--cameras"))
          : orbit_views(chosen_orbit(arguments, subject),
                        arguments.integer("--frames", 60, 1, 10000), kOrbitSize);
  // The run's own downscale describes its photos, not these cameras.
  const int factor = load_settings(arguments.sources, Purpose::render).data.downscale;
  for (View& view : views) view = downscale(view, factor);
  return views;
}

// Renders take the names of the photos, so they could replace them.
void protect_photos(fs::path data, const fs::path& folder, std::span<const std::string> files) {
  if (!fs::is_directory(data)) data = fs::absolute(data).parent_path();
  const fs::path within = fs::relative(folder, data);
  if (within.empty() || *within.begin() == "..") return;
  for (const std::string& file : files) {
    if (fs::exists(folder / file)) {
      throw UsageError(
          fmt::format("{} is inside the dataset and would be replaced; choose another -o",
                      (folder / file).string()));
    }
  }
}

int run_render(const Arguments& arguments) {
  check_usage(arguments);
  const Subject subject = open_subject(arguments, Purpose::render);
  const std::vector<View> views = chosen_views(arguments, subject);
  const fs::path folder = arguments.text("--output");
  std::vector<std::string> files(views.size());
  std::ranges::transform(views, files.begin(), [&](const View& view) {
    return view.name + "." + arguments.text("--format", "png");
  });
  if (arguments.has("--data")) protect_photos(arguments.text("--data"), folder, files);

  const std::unique_ptr<Engine> engine = viewing_engine(subject);
  make_folder(folder);
  ProgressBar bar;
  render_each(
      *engine, views, background_of(subject.settings),
      [&](size_t i, const Image& image) { write_image(folder / files[i], image); },
      [&](size_t i) {
        bar.show(static_cast<double>(i) / static_cast<double>(views.size()),
                 fmt::format("view {} of {}", i + 1, views.size()));
      });
  print_result(arguments.has("--json")
                   ? files_json(folder, files)
                   : fmt::format("Rendered {} views into {}", files.size(), folder.string()));
  return 0;
}

}  // namespace

Command render_command() {
  return {"render", "Draw a model from a dataset's cameras, a list of cameras or an orbit.",
          with_settings(
              {model_parameter(),
               {"--data", "Use the cameras of a dataset.", "DATA"},
               {"--cameras", "Use the cameras in a JSON list.", "FILE"},
               {.name = "--orbit", .help = "Circle the scene.", .kind = Parameter::Kind::flag},
               {.name = "--output",
                .help = "The folder for the pictures.",
                .value_name = "OUT",
                .required = true,
                .alias = "-o"},
               {.name = "--format",
                .help = "The default is png. npy is float32, height × width × 3, not clamped.",
                .choices = {"png", "jpg", "npy"}},
               split_parameter(),
               {"--frames", "The pictures in an orbit. The default is 60.", "N"},
               {.name = "--up",
                .help = "The axis of an orbit. A run folder knows its own; for a file it is z.",
                .choices = {"x", "y", "z", "-x", "-y", "-z"}}},
              Purpose::render),
          run_render};
}

}  // namespace splat::cli
