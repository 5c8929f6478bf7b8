#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <csignal>
#include <future>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "io/files.h"
#include "io/images/image_io.h"
#include "io/models/model.h"
#include "splat/error.h"
#include "train/inputs.h"
#include "train/pictures.h"
#include "train/run_folder.h"

namespace splat::cli {
namespace {

std::atomic<bool>& interrupted() {
  static std::atomic<bool> flag = false;
  return flag;
}

// Some launchers pass a signal on as well as letting the terminal send it, so a repeat is harmless.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted() = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Under nohup a hang-up is ignored, and must stay so.
  struct sigaction before{};
  sigaction(SIGHUP, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

// The text as one word of a shell command.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '_' || c == '-';
  };
  if (std::ranges::all_of(text, plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

std::vector<std::string> exports_of(const Arguments& arguments) {
  return arguments.has("--export") ? arguments.values.at("--export") : std::vector<std::string>();
}

std::string resume_command(const RunFolder& run, const Arguments& arguments) {
  std::string command = fmt::format("splat train {} -o {} --resume",
                                    shell_word(arguments.text("DATA")), shell_word(run.path()));
  for (const std::string& ending : exports_of(arguments)) command += " --export " + ending;
  return command;
}

// Gives the cause if `write` fails. A file that the model can do without must not cost the model.
std::string failure_of(const std::function<void()>& write) {
  try {
    write();
    return {};
  } catch (const FileError& error) {
    return error.what();
  }
}

// Makes the run's own settings the base, and gives its checkpoint if it has one.
std::optional<Checkpoint> reopen(const RunFolder& run, SettingSources& sources) {
  if (run.has(kCheckpointFile)) {
    Checkpoint checkpoint = read_checkpoint(run / kCheckpointFile);
    sources.base = from_toml(checkpoint.config, (run / kCheckpointFile).string());
    return checkpoint;
  }
  if (run.has(kMetricsFile)) {
    throw UsageError(run.path().string() + " is a finished run; there is nothing to resume");
  }
  note("The run stopped before its first checkpoint, so it starts again.");
  sources.base = from_toml(read_text(run / kConfigFile), (run / kConfigFile).string());
  return std::nullopt;
}

void announce(const Settings& planned, const Settings& asked, const Dataset& dataset,
              const Device& device) {
  const bool on_cpu = device.kind != EngineKind::cuda;
  if (on_cpu && asked.device == DeviceChoice::automatic) {
    note("Using the CPU: " + describe(EngineKind::cuda).unavailable);
  }
  const bool cut =
      on_cpu && ((asked.steps != planned.steps && asked.scale.cpu_steps < 1) ||
                 (asked.max_splats == 0 && asked.scale.splats > 0 && asked.scale.cpu_splats < 1));
  note(fmt::format("Training on {} photos with {} ({}): preset {}{}, {}, {}.", dataset.train.size(),
                   name_of(device.kind), device.name, planned.preset,
                   cut ? " cut down for the CPU" : "",
                   planned.seconds > 0 ? fmt::format("{} s", planned.seconds)
                                       : fmt::format("{} steps", planned.steps),
                   planned.max_splats > 0 ? fmt::format("at most {} splats", planned.max_splats)
                                          : "as many splats as fit in memory"));
}

void show(ProgressBar& bar, const LogRow& row) {
  // The first steps say little about the rest.
  const std::string left =
      row.progress < 0.01
          ? ""
          : fmt::format("  {:.0f} s left", row.seconds / row.progress - row.seconds);
  bar.show(row.progress,
           fmt::format("step {}  loss {:.4f}  {} splats{}", row.step, row.loss, row.splats, left));
}

struct Exported {
  std::optional<Scores> scores;
  std::string failure;  // Of an --export.
};

// Writes the model while the engine renders and the cores score. metrics.json is left to come last.
Exported export_run(const RunFolder& run, Engine& engine, const Dataset& dataset,
                    const TrainReport& report, const Arguments& arguments) {
  const Vec3f background = background_of(report.settings);
  const std::span<const View> scored = held_out(dataset);
  auto model = std::async(std::launch::async, [&, splats = engine.splats()] {
    write_model(run / kModelFile, splats);
    return failure_of([&] {
      for (const std::string& ending : exports_of(arguments)) {
        warn_all(write_model((run / kModelFile).replace_extension(ending), splats));
      }
    });
  });
  const Photo sheet = preview(engine, scored.empty() ? dataset.train : scored, background);
  auto others = std::async(std::launch::async, [&] {
    write_file(run / kConfigFile, to_toml(report.settings));
    write_file(run / kLogFile, log_csv(report.log));
    write_file(run / kChartFile, chart_svg(report.log));
    write_photo(run / kPreviewFile, sheet);
  });
  std::optional<Scores> scores;
  if (!scored.empty()) scores = evaluate(engine, scored, background);
  std::string failure = model.get();
  others.get();
  return {std::move(scores), std::move(failure)};
}

std::string summary(const RunResult& run, bool resumed) {
  const TrainReport& report = run.report;
  std::string text = fmt::format("Trained {} splats for {} steps in {:.1f} s ({:.1f} s {}).\n",
                                 report.splats, report.steps, report.train_seconds,
                                 run.total_seconds, resumed ? "since resuming" : "in all");
  if (run.scores) {
    text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on {} held-out views.\n", run.scores->psnr,
                        run.scores->ssim, run.scores->views.size());
  }
  return text + fmt::format("Model:   {}\nPicture: {}", (run.folder / kModelFile).string(),
                            (run.folder / kPreviewFile).string());
}

int run_train(const Arguments& arguments) {
  const bool resume = arguments.has("--resume");
  if (resume && !arguments.has("--output")) throw UsageError("--resume needs the run's -o");
  const std::filesystem::path data = arguments.text("DATA");
  SettingSources sources = arguments.sources;
  Settings settings = resume ? Settings() : load_settings(sources, Purpose::train);
  const RunFolder run(arguments.has("--output") ? std::filesystem::path(arguments.text("--output"))
                                                : fresh_run_path(data),
                      resume);
  std::optional<Checkpoint> checkpoint;
  if (resume) {
    checkpoint = reopen(run, sources);
    settings = load_settings(sources, Purpose::train);
  }

  // The driver takes about as long to start as the photos take to decode.
  auto starting =
      std::async(std::launch::async, [&] { return make_engine(engine_request(settings)); });
  const Dataset dataset = open_dataset(data, settings);
  warn_all(dataset.warnings);
  check_effects(sources, dataset);
  const std::unique_ptr<Engine> engine = starting.get();
  const Device device = describe(engine->kind());

  ProgressBar bar;
  std::string unsaved;  // Why the latest checkpoint failed.
  const TrainHooks hooks{
      .progress = [&](const LogRow& row) { show(bar, row); },
      .note = note,
      .planned =
          [&](const Settings& planned) {
            run.require_room(planned.max_splats, planned.sh_degree);
            write_file(run / kConfigFile, to_toml(planned));
            announce(planned, settings, dataset, device);
            if (checkpoint) note(fmt::format("Resuming after step {}.", checkpoint->position.step));
          },
      .stop = [] { return interrupted().load(); },
      .save =
          [&](const Checkpoint& state) {
            unsaved = failure_of([&] { write_checkpoint(run / kCheckpointFile, state); });
            if (!unsaved.empty() && !interrupted()) warn(unsaved + "; carrying on without it");
          }};
  catch_interrupts();
  const TrainReport report =
      fit(*engine, dataset, settings, hooks, checkpoint ? &*checkpoint : nullptr);
  if (!report.finished) {
    const std::string stopped = fmt::format("interrupted after step {}; ", report.steps);
    if (!unsaved.empty()) throw Error(stopped + unsaved);
    write_file(run / kLogFile, log_csv(report.log));
    throw Error(stopped + "carry on with: " + resume_command(run, arguments));
  }
  if (settings.seconds > 0 && report.train_seconds > 1.05 * settings.seconds) {
    warn(fmt::format("training took {:.2f} s: setting up and single steps take too long for {} s",
                     report.train_seconds, settings.seconds));
  }

  const Exported exported = export_run(run, *engine, dataset, report, arguments);
  const RunResult result{.folder = run.path(),
                         .report = report,
                         .scores = exported.scores,
                         .device = device,
                         .backend = engine->backend(),
                         .profile = engine->training_profile(),
                         .orbit = orbit_of(dataset.train),
                         .total_seconds = seconds_since_launch()};
  const std::string metrics = metrics_json(result);
  write_file(run / kMetricsFile, metrics);
  if (!settings.checkpoint) std::filesystem::remove(run / kCheckpointFile);
  const std::string& failure = settings.checkpoint && !unsaved.empty() ? unsaved : exported.failure;
  if (!failure.empty()) {
    throw Error(fmt::format("{}; the model is safe in {}", failure, (run / kModelFile).string()));
  }
  print_result(arguments.has("--json") ? metrics : summary(result, checkpoint.has_value()));
  return 0;
}

}  // namespace

Command train_command() {
  return {
      "train", "Train a splat scene from posed photos.",
      with_settings({{.name = "DATA", .help = "A dataset: its folder or a zip.", .required = true},
                     {.name = "--output",
                      .help = "The run folder, which must be new. The default is in runs/.",
                      .value_name = "RUN",
                      .alias = "-o"},
                     {.name = "--export",
                      .help = "Also write the model in this format. May be repeated.",
                      .kind = Parameter::Kind::list,
                      .choices = {"compressed.ply", "splat", "spz", "sog", "glb"}},
                     {.name = "--resume",
                      .help = "Carry on the run in -o from its checkpoint.",
                      .kind = Parameter::Kind::flag}},
                    Purpose::train),
      run_train};
}

}  // namespace splat::cli
