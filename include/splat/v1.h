// Version 1 of the API; include <splat/splat.h>. Every function throws the errors of error.h.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "splat/error.h"
#include "splat/jobs.h"
#include "splat/scores.h"

namespace splat::v1 {

// If empty, warnings go to standard error.
using Warn = std::function<void(const std::string&)>;

// +X is right, +Y down and +Z forward. Pixel (i, j) has its centre at (i + 0.5, j + 0.5).
struct Camera {
  int width = 0, height = 0;
  double fx = 0, fy = 0, cx = 0, cy = 0;
  std::array<double, 16> world_to_camera{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};  // Rows.
};

// Three arrays of height × width × 3 values, any of which may be null: the colour; depth times
// alpha, alpha and 0; and the composited normal. They lie on the host, or on a CUDA card that is
// training.
template <class Float>
using Layers = std::array<Float*, 3>;

// What a loss of the caller's own is given before each step.
struct LossStep {
  uint64_t step = 0;
  size_t view = 0;  // Its place among the training views.
  Camera camera;    // With its refined pose, and reduced while a coarse-to-fine schedule lasts.
  std::optional<int> cuda_card;
  // The most that the gradients' magnitudes may add up to, where the device sums in fixed point.
  std::optional<double> steepest;
  std::function<void(const Layers<float>&)> draw;  // Fills them. Valid only during the call.
};

struct ExtraLoss {
  double value = 0;
  Layers<const float> gradients{};  // They must last until the next call.
};

// Callbacks run on the calling thread, and may throw to abandon the work. If `poll` does, a run
// folder gets its checkpoint first, as after the program's Ctrl-C.
struct Options {
  // The keys and values of --set, such as {"steps", "1000"}. One that would have no effect is an
  // error.
  std::map<std::string, std::string> settings{};
  std::filesystem::path config{};  // As --config.
  Warn warn{};
  std::function<void()> poll{};                    // Called now and then during long work.
  std::function<void(const std::string&)> note{};  // What the program says of its progress.
  // Is given the address of the viewer's page. If empty, that goes to standard error.
  std::function<void(const std::string&)> serving{};
  std::function<ExtraLoss(const LossStep&)> extra_loss{};  // Is added to that of training.
};

// Raw parameters, as a PLY stores them.
struct Model {
  std::vector<float> means;           // n × 3
  std::vector<float> log_scales;      // n × 3
  std::vector<float> rotations;       // n × 4: w, x, y, z, of any length
  std::vector<float> opacity_logits;  // n
  std::vector<float> sh;              // n × (sh_degree + 1)² × 3
  int sh_degree = 0;
  bool antialiased = false;
  std::string background = "black";  // The default of that setting.
  std::array<double, 3> origin{};    // Added to the means, it gives the coordinates of a survey.
  // What training knew: the photos that it saw, and their poses. Opaque; empty for a splat file.
  std::string history{};
};

// From a splat file, a checkpoint or a run folder.
Model load_model(const std::filesystem::path& path, const Warn& warn = {});
// In the format that the name ends in.
void save_model(const std::filesystem::path& path, const Model& model, const Warn& warn = {});

// An undistorted photo of the camera's size, in rows from the top. It does not own the pixels.
struct View {
  std::string name;
  Camera camera;
  std::span<const uint8_t> rgba;    // With straight alpha.
  std::span<const uint8_t> mask{};  // 0 where a pixel is ignored. Empty if none is.
};

// Where training starts.
struct Point {
  std::array<float, 3> position;
  std::array<float, 3> colour;  // From 0 to 1.
};

enum class Split : uint8_t { train, val, test };

// It never changes, so copies share their photos.
class Dataset {
 public:
  // Copies its arguments.
  explicit Dataset(std::span<const View> train, std::span<const View> test = {},
                   std::span<const Point> points = {});
  // From a folder or a zip. This is where the settings under `data.` are given. It also takes
  // `max_host_memory`, and `threads` for the reading alone.
  explicit Dataset(const std::filesystem::path& path, const Options& options = {});

  [[nodiscard]] size_t size(Split split) const;
  // Decodes their pixels, which then last as long as the dataset.
  [[nodiscard]] std::vector<View> views(Split split) const;
  [[nodiscard]] std::vector<Point> points() const;

  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

// Writes the table of toys as a dataset, in a new or empty folder.
Report write_sample(const std::filesystem::path& folder);

// The default split is test if the dataset has one, else val. Photos that the model was trained on
// count only in the split `train`, and are seen from their refined poses. The other arguments
// take the place of `job.model`, `job.data` and `job.split`.
Scores evaluate(const Model& model, const Dataset& dataset, const Options& options = {},
                std::optional<Split> split = {}, const EvalJob& job = {});

struct Progress {
  uint64_t step = 0;
  uint64_t splats = 0;
  double fraction = 0;  // Of the run.
  double seconds = 0;
  double loss = 0, psnr = 0;     // On the latest training views.
  std::function<Model()> model;  // Fetches it as it is now. Valid only during the callback.
};

// A training view, as the settings under `refine.` fitted it.
struct Refined {
  std::string name;
  Camera camera;
  std::array<float, 3> gain;
};

struct Trained {
  Model model;
  std::optional<Scores> scores;  // If the dataset has held-out views.
  bool finished = true;
  uint64_t steps = 0;
  double train_seconds = 0;
  std::string device;
  std::string config;  // Every setting as it was resolved, in TOML.
  std::vector<Refined> refined{};
  std::filesystem::path folder{};  // Empty if none was written.
  Report report{};                 // Of a run that has finished in a folder.
};

// Is called at least every 100 steps. Returning false ends the run early, and one that has a folder
// can then be resumed.
using Callback = std::function<bool(const Progress&)>;

// As `splat train`.
Trained train(const TrainJob& job, const Options& options = {}, const Callback& callback = {});
// The dataset takes the place of `job.data`. Without `job.output`, nothing is written.
Trained train(const Dataset& dataset, const Options& options = {}, const Callback& callback = {},
              TrainJob job = {});

// The other commands.
Report poses(const PosesJob& job, const Options& options = {});
Report plan_blocks(const PlanJob& job, const Options& options = {});
Report train_blocks(const BlockJob& job, const Options& options = {});
Report merge_blocks(const std::filesystem::path& run, const Options& options = {});
Report evaluate(const EvalJob& job, const Options& options = {});
Report render(const RenderJob& job, const Options& options = {});
void view(const ViewJob& job, const Options& options = {});  // Until `options.poll` throws.
Report convert(const ConvertJob& job, const Options& options = {});
Report mesh(const MeshJob& job, const Options& options = {});
Report write_sample(const SampleJob& job, const Options& options = {});
Report info(const std::filesystem::path& path = {}, const Options& options = {});
Report bench(const BenchJob& job, const Options& options = {});
// These take the place of `job.model` and `job.data`.
Report bench(const Model& model, const Dataset& dataset, const Options& options = {},
             BenchJob job = {});
Report gate(const GateJob& job, const Options& options = {});
Report findings(const FindingsJob& job);

// Each has height × width values, in rows from the top.
struct Depth {
  std::vector<float> depth;  // Along the camera's axis; 0 where there is nothing.
  std::vector<float> alpha;
};

// Keeps a model on a device. Any threads may share it.
class Renderer {
 public:
  explicit Renderer(const Model& model, const Options& options = {});

  // Height × width × 3, not clamped.
  [[nodiscard]] std::vector<float> render(const Camera& camera) const;
  [[nodiscard]] Depth depth(const Camera& camera) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace splat::v1
