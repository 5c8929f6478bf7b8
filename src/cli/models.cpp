// The commands that take a model, and those that describe or make a dataset.
#include <fmt/format.h>

#include "blocks/jobs.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "formats/models/model.h"
#include "run/backdrop.h"
#include "run/jobs.h"
#include "viewer/jobs.h"

namespace splat::cli {
namespace {

Parameter model_parameter() {
  return required("MODEL", "A splat file, a checkpoint or a run folder.");
}

Parameter split_parameter() {
  return choice("--split", "The dataset's views to use. The default is the held-out ones.",
                kSplitNames);
}

Parameter edits_parameter() {
  return {"--edits", "Apply a list of edits, as the viewer saves it.", "FILE"};
}

Parameter subject_parameter() {
  return flag("--subject", "Keep only what a run's photos look at, without what it stands on.");
}

Parameter world_parameter() {
  return flag("--world",
              "Move a run into its world frame: level, centred, and in metres if known.");
}

Parameter distance_parameter() {
  return {"--distance",
          "The same, with the scale from two photos' names, or two points, and\nthe metres between "
          "them.",
          "A,B,METRES"};
}

Parameter backdrop_parameter(std::string_view of) {
  return {
      .name = "--background",
      .help = fmt::format("Of {}: {}.\nThe default is the run's, or black.", of, kBackdropValues),
      .value_name = "COLOUR",
      .setting = "background"};
}

std::optional<std::array<double, 3>> triple_of(const Arguments& given, const char* option) {
  return given.has(option) ? std::optional(parse_triple(option, given.text(option))) : std::nullopt;
}

int render_as_given(const Arguments& given) {
  RenderJob job{.model = given.text("MODEL"),
                .output = given.text("--output"),
                .data = given.text("--data"),
                .cameras = given.text("--cameras"),
                .orbit = given.has("--orbit"),
                .path = given.has("--path"),
                .through = given.list("--through"),
                .format = given.text("--format"),
                .depth = given.has("--depth"),
                .alpha = given.has("--alpha"),
                .split = given.text("--split"),
                .frames = given.number(kFrames),
                .fps = given.number(kFps),
                .up = given.text("--up"),
                .target = triple_of(given, "--target"),
                .radius = given.number(kRadius),
                .height = given.number(kHeight),
                .keyframes = given.text("--keyframes"),
                .top = given.has("--top"),
                .edits = given.text("--edits"),
                .subject = given.has("--subject")};
  if (given.has("--size")) job.size = parse_picture_size(given.text("--size"));
  return deliver(given, run_render(job, given.sources, console()));
}

int view_as_given(const Arguments& given) {
  const v1::ViewJob job{given.text("MODEL"), given.text("--data"), given.text("--host"),
                        given.number(kPort), given.text("--up")};
  viewer::run_view(job, given.sources, console(), [&](const std::string& url) {
    deliver(given, console().report(fmt::format("Open {} (Ctrl-C stops it)", url),
                                    fmt::format(R"({{"url": "{}"}})", url)));
  });
  return 0;
}

int convert_as_given(const Arguments& given) {
  ConvertJob job{.model = given.text("IN"),
                 .output = given.text("OUT"),
                 .sh_degree = given.number(kKeptDegree),
                 .min_opacity = given.number(kMinOpacity),
                 .upright = given.text("--upright"),
                 .format_version = given.number(kFormatVersion),
                 .drop_origin = given.has("--drop-origin"),
                 .spz_axes = given.text("--spz-axes"),
                 .drop_sky = given.has("--drop-sky"),
                 .crop_turn = triple_of(given, "--crop-turn"),
                 .invert = given.has("--invert"),
                 .scale = given.number(kScale),
                 .turn = triple_of(given, "--turn"),
                 .move = triple_of(given, "--move"),
                 .world = given.has("--world"),
                 .distance = given.text("--distance"),
                 .gps_origin = given.has("--gps-origin"),
                 .subject = given.has("--subject"),
                 .drop_floaters = given.has("--drop-floaters"),
                 .edits = given.text("--edits"),
                 .points = given.has("--points"),
                 .title = given.text("--title"),
                 .spin = given.has("--spin"),
                 .stream = given.has("--stream")};
  for (const std::string& path : given.list("--merge")) job.merge.emplace_back(path);
  if (given.has("--sphere")) job.sphere = parse_sphere(given.text("--sphere"));
  if (given.has("--crop")) job.crop = parse_crop(given.text("--crop"));
  return deliver(given, run_convert(job, given.sources, console()));
}

int mesh_as_given(const Arguments& given) {
  v1::MeshJob job{.model = given.text("MODEL"),
                  .output = given.text("--output"),
                  .data = given.text("--data"),
                  .faces = given.number(kFaces),
                  .voxel = given.number(kVoxel),
                  .world = given.has("--world"),
                  .distance = given.text("--distance"),
                  .subject = given.has("--subject"),
                  .edits = given.text("--edits"),
                  .no_edits = given.has("--no-edits")};
  if (given.has("--crop")) job.crop = parse_crop(given.text("--crop"));
  return deliver(given, blocks::run_mesh(job, given.sources, console()));
}

}  // namespace

Command eval_command() {
  return {
      "eval", "Score a model against a dataset's photos.",
      with_settings(
          {model_parameter(),
           {.name = "DATA",
            .help = "A dataset, or the video or photos that were trained on. A run knows its own."},
           split_parameter(),
           output("Write each photo beside its render, into this folder.", "DIR"),
           flag("--align", "Also score after fitting each view's pose to its photo."),
           lpips_parameter(),
           lpips_weights_parameter()},
          Purpose::evaluate),
      [](const Arguments& given) {
        const EvalJob job{given.text("MODEL"),          given.text("DATA"),   given.text("--split"),
                          given.text("--output"),       given.has("--align"), given.has("--lpips"),
                          given.text("--lpips-weights")};
        return deliver(given, run_eval(job, given.sources, console()));
      }};
}

Command render_command() {
  Command command{
      "render", "Draw a model as pictures or a video: from cameras, along a path or in orbit.",
      with_settings(
          {model_parameter(),
           {"--data",
            "Use the cameras of a dataset, or of a capture. The default is the run's own.", "DATA"},
           {"--cameras", "Use the cameras in a JSON list.", "FILE"},
           flag("--orbit", "Circle the scene."),
           {"--target", "Circle this point of MODEL's frame.", "X,Y,Z"},
           {"--radius", "The orbit's distance from the vertical through its target.", "R"},
           {"--height", "The orbit's height above its target.", "H"},
           {"--keyframes", "Fly along a path, as the viewer saves it.", "FILE"},
           flag("--top", "Draw one picture from above, with no perspective, and give its scale."),
           edits_parameter(),
           subject_parameter(),
           flag("--path", "Fly smoothly through the cameras."),
           {"--through", "Fly through only these cameras, in this order.", "NAME,...",
            Parameter::Kind::list},
           {.name = "--output",
            .help = "A folder for pictures, one .png, .jpg or .npy, or a video that ends in .mp4.",
            .value_name = "OUT",
            .required = true,
            .alias = "-o"},
           choice("--format", "Of pictures. The default is png. npy is float32, not clamped.",
                  kPictureFormats),
           flag("--depth", "Also write depth."),
           flag("--alpha", "Also write how much of each pixel is covered."),
           {"--size", "The default is the cameras' own, and 800x800 for an orbit.", "WxH"},
           split_parameter(),
           {"--frames",
            "Of an orbit or a path. The default is 60 pictures, or some seconds of video.", "N"},
           {"--fps", "A video's frames a second. The default is 30.", "RATE"},
           choice("--up", "The axis of an orbit. A run knows its own; otherwise it is -y.",
                  kAxisNames)},
          Purpose::render),
      render_as_given};
  *std::ranges::find(command.parameters, "--background", &Parameter::name) =
      backdrop_parameter("the pictures");
  return command;
}

Command view_command() {
  return {"view", "Serve a page that shows a model.",
          with_settings(
              {model_parameter(),
               {"--data", "The photos to compare with. A run knows its own.", "DATA"},
               port_parameter(),
               host_parameter(),
               choice("--up", "The scene's up. The default is that of the photos, or else -y.",
                      kAxisNames)},
              Purpose::render),
          view_as_given};
}

Command convert_command() {
  return {
      "convert",
      "Write a model in another format or as a web page, cut out, levelled or scaled.",
      {required("IN", "A splat file, a checkpoint or a run folder."),
       required("OUT", fmt::format("A name that ends in {}.", model_endings_text())),
       {"--sh-degree", "Keep the SH only up to this degree, 0 to 3.", "D"},
       {"--crop", "Keep the splats whose centres are in this box of IN's frame.",
        "X0,Y0,Z0,X1,Y1,Z1"},
       {"--crop-turn", "Turn that box about its centre, as --turn would.", "X,Y,Z"},
       {"--sphere", "Keep the splats whose centres are in this sphere of IN's frame.", "X,Y,Z,R"},
       flag("--invert", "Keep what --crop and --sphere would drop, and drop the rest."),
       {"--min-opacity", "Drop splats that are fainter than this, 0 to 1.", "A"},
       flag("--drop-floaters", "Drop the splats that hang in the air."),
       subject_parameter(),
       edits_parameter(),
       world_parameter(),
       distance_parameter(),
       {"--upright",
        "Turn the scene so that viewers show this direction of IN as up:\n"
        "x, y, z, -x, -y, -z, X,Y,Z or, for a run folder, cameras.",
        "UP"},
       {"--scale", "Then multiply every length by this.", "S"},
       {"--turn", "Then turn the scene by these degrees about X, Y and Z, in that order.", "X,Y,Z"},
       {"--move", "Then move it by this much.", "X,Y,Z"},
       {"--merge", "Then add this model's splats, where they lie. May be repeated.", "MODEL",
        Parameter::Kind::list},
       flag("--points", "Write a .ply of coloured points, and not of splats."),
       flag("--gps-origin", "Write where on Earth the scene is, which is otherwise kept private."),
       {"--title", "A heading for a .html file.", "TEXT"},
       backdrop_parameter("a .html file"),
       flag("--spin", "Have a .html file turn the scene until it is touched."),
       flag("--stream", "Have a .html file stream the scene from a folder beside it."),
       {"--format-version", "Of SPZ, 2 to 4 (default 3), or of SOG, 2 (default) or 3.", "N"},
       flag("--drop-sky", "Leave out the far splats that training made of the sky."),
       flag("--drop-origin", "Leave out a survey's origin, which not every format can hold."),
       choice("--spz-axes",
              "The axes of SPZ files: a PLY's (rdf, the default) or the specification's.",
              kSpzAxesNames),
       named_flag("--threads")},
      convert_as_given};
}

Command mesh_command() {
  Parameter file = output("A name that ends in .glb, .obj, .ply or .stl.", "OUT");
  file.required = true;
  Parameter device = named_flag("--device");
  device.help = "auto, cuda, cuda:N, cpu or reference. auto, the default, is CUDA where it works.";
  Parameter memory = named_flag("--max-memory");
  memory.help =
      "The most memory for the depth maps and the surface. It limits how small a voxel is.";
  return {"mesh",
          "Make a coloured triangle mesh of a run, with its saved edits.",
          {model_parameter(),
           file,
           {"--faces", "Simplify to at most this many. The default is two million, for each block.",
            "N"},
           {"--voxel",
            "The size of the finest detail, in OUT's units. The default suits the photos.", "SIZE"},
           world_parameter(),
           distance_parameter(),
           {"--crop", "Keep the surface of the splats in this box of MODEL's frame.",
            "X0,Y0,Z0,X1,Y1,Z1"},
           subject_parameter(),
           {"--edits", "Apply this list of edits, and not the saved one.", "FILE"},
           flag("--no-edits", "Leave out the saved edits."),
           {"--data", "The dataset that MODEL was trained on. A run knows its own.", "DATA"},
           device,
           memory,
           named_flag("--max-host-memory"),
           named_flag("--threads")},
          mesh_as_given};
}

Command info_command() {
  return {
      "info",
      "Describe a dataset, a model or a run; with no path, the devices.",
      {{"PATH", "A dataset, a splat file, a checkpoint or a run folder."}, named_flag("--threads")},
      [](const Arguments& given) {
        return deliver(given, run_info(given.text("PATH"), console()));
      }};
}

Command sample_command() {
  return {
      "sample",
      "Write a built-in sample scene as a dataset.",
      {required("DIR", "A new or empty folder."),
       choice("--scene", "Toys on a table, the default, a walk round a house, or a drone's survey.",
              kSceneNames),
       {.name = "--nuisance",
        .help = "Spoil the outdoor scene's training photos in this way. May be repeated.",
        .kind = Parameter::Kind::list,
        .choices = kNuisanceNames},
       {"--width", "Of the photos. The default is 200 for toys, 512 outdoors and 480 for the town.",
        "PIXELS"},
       {"--views", "How many photos the town has, which sets its area. The default is 48.", "N"},
       flag("--depth", "Also write each training photo's true depth."),
       named_flag("--device"),
       named_flag("--threads")},
      [](const Arguments& given) {
        const SampleJob job{given.text("DIR"),          given.text("--scene"),
                            given.list("--nuisance"),   given.number(kSampleWidth),
                            given.number(kSampleViews), given.has("--depth")};
        return deliver(given, run_sample(job, given.sources, console()));
      }};
}

}  // namespace splat::cli
