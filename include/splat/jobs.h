// What each command of the program is asked to do, apart from its settings. A member is the
// command's option of that name; one that is empty takes the command's default.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace splat::v1 {

// What a command prints.
struct Report {
  std::string text;
  std::string json;    // With --json.
  bool passed = true;  // False where a check makes the command exit with 1.
};

struct TrainJob {
  std::filesystem::path data{};    // A video, photos or a dataset. A resumed run knows its own.
  std::filesystem::path output{};  // The run folder.
  std::vector<std::string> exports{};
  // With more `steps` than a finished run has taken, it carries that run on.
  bool resume = false;
  std::optional<int> stop_at{};
  bool view = false;
  std::string host{};
  std::optional<int> port{};
  std::string sfm{};
};

struct PosesJob {
  std::filesystem::path data{};    // A video, or a folder of photos or videos.
  std::filesystem::path output{};  // The dataset's folder.
  std::string sfm{};
};

// For `blocks plan`.
struct PlanJob {
  std::filesystem::path data{};    // A video, photos or a dataset.
  std::filesystem::path output{};  // The run folder.
  std::optional<int> count{};
  std::vector<std::string> exports{};
  std::string sfm{};
};

// For `blocks train`.
struct BlockJob {
  std::filesystem::path run{};
  std::optional<int> index{};
};

// In these, `model` is a splat file, a checkpoint or a run folder.
struct EvalJob {
  std::filesystem::path model{};
  std::filesystem::path data{};
  std::string split{};
  std::filesystem::path output{};  // A folder, for each photo beside its render.
  bool align = false;
  bool lpips = false;
  std::filesystem::path lpips_weights{};
};

struct RenderJob {
  std::filesystem::path model{};
  std::filesystem::path output{};  // A folder, one picture or an .mp4.
  std::filesystem::path data{};
  std::filesystem::path cameras{};
  bool orbit = false;
  bool path = false;
  std::vector<std::string> through{};
  std::string format{};
  bool depth = false;
  bool alpha = false;
  std::optional<std::array<int, 2>> size{};  // Width and height.
  std::string split{};
  std::optional<int> frames{};
  std::optional<double> fps{};
  std::string up{};
  std::optional<std::array<double, 3>> target{};
  std::optional<double> radius{};
  std::optional<double> height{};
  std::filesystem::path keyframes{};
  bool top = false;
  std::filesystem::path edits{};
  bool subject = false;
};

struct ViewJob {
  std::filesystem::path model{};
  std::filesystem::path data{};
  std::string host{};
  std::optional<int> port{};
  std::string up{};
};

struct ConvertJob {
  std::filesystem::path model{};
  std::filesystem::path output{};
  std::optional<int> sh_degree{};
  std::optional<std::array<float, 6>> crop{};  // The low corner, and then the high one.
  std::optional<double> min_opacity{};
  std::string upright{};
  std::optional<int> format_version{};
  bool drop_origin = false;
  std::string spz_axes{};
  bool drop_sky = false;
  std::optional<std::array<double, 3>> crop_turn{};  // As `turn`, in degrees about X, Y and Z.
  std::optional<std::array<double, 4>> sphere{};     // The centre, and then the radius.
  bool invert = false;
  std::optional<double> scale{};
  std::optional<std::array<double, 3>> turn{};
  std::optional<std::array<double, 3>> move{};
  bool world = false;
  std::string distance{};  // As typed: two photos' names or two points, and then the metres.
  bool gps_origin = false;
  bool subject = false;
  bool drop_floaters = false;
  std::filesystem::path edits{};
  std::vector<std::filesystem::path> merge{};
  bool points = false;
  std::string title{};
  bool spin = false;
  bool stream = false;
};

struct MeshJob {
  std::filesystem::path model{};
  std::filesystem::path output{};  // A .glb, .obj, .ply or .stl file.
  std::filesystem::path data{};
  std::optional<int> faces{};
  std::optional<double> voxel{};
  bool world = false;
  std::string distance{};  // This and the next are as in ConvertJob.
  std::optional<std::array<float, 6>> crop{};
  bool subject = false;
  std::filesystem::path edits{};
  bool no_edits = false;
};

struct SampleJob {
  std::filesystem::path folder{};  // New or empty.
  std::string scene{};
  std::vector<std::string> nuisances{};
  std::optional<int> width{};
  std::optional<int> views{};  // Of the town.
  bool depth = false;
};

struct BenchJob {
  std::filesystem::path model{};
  std::filesystem::path data{};
  std::string against{};  // As `parity`, a config file or KEY=VALUE[,KEY=VALUE]...
  std::string parity{};
  bool sweep = false;
  std::filesystem::path output{};
  bool no_gate = false;
  bool calibrate = false;
  std::filesystem::path findings{};
  std::string label{};
};

struct GateJob {
  std::filesystem::path data{};
  std::string against{};
  std::filesystem::path findings{};
  std::string label{};
  std::vector<std::filesystem::path> more_data{};  // Further scenes.
  std::string score{};
  bool align = false;
  bool lpips = false;
  std::filesystem::path lpips_weights{};
};

struct FindingsJob {
  std::filesystem::path folder{};
  std::filesystem::path output{};
  std::vector<std::filesystem::path> merge{};
};

}  // namespace splat::v1
