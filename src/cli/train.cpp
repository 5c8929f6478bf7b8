#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <future>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/finishing.h"
#include "cli/importing.h"
#include "cli/interrupts.h"
#include "cli/keeping.h"
#include "cli/results.h"
#include "cli/showing.h"
#include "cli/starting.h"
#include "cli/threads.h"
#include "data/reposing.h"
#include "formats/models/model.h"
#include "run/inputs.h"
#include "splat/error.h"
#include "train/cpu_plan.h"
#include "train/engines.h"
#include "viewer/export.h"
#include "viewer/viewer.h"

namespace splat::cli {
namespace {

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
  if (arguments.has("--view")) command += " --view";
  for (const char* option : {"--host", "--port"}) {
    if (arguments.has(option))
      command += fmt::format(" {} {}", option, shell_word(arguments.text(option)));
  }
  return command;
}

void announce(const Plan& plan, const Device& device) {
  if (const auto text = cpu_fallback_note(plan.asked, device.kind)) note(*text);
  note(fmt::format("Training on {} photos with {} ({}): {}.", plan.views.size(),
                   name_of(device.kind), device.name, plan.summary()));
  for (const std::string& text : plan.notes()) note(text);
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

std::string summary(const RunFolder& run, const Metrics& metrics, const Dataset& dataset,
                    bool resumed) {
  std::string text = fmt::format("Trained {} splats for {} steps in {:.1f} s ({:.1f} s {}).\n",
                                 metrics.splats, metrics.steps, metrics.train_seconds,
                                 seconds_since_launch(), resumed ? "since resuming" : "in all");
  if (metrics.scores) {
    text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on {} held-out views.\n",
                        metrics.scores->psnr, metrics.scores->ssim, held_out(dataset).size());
  }
  return text + fmt::format("Model:   {}\nPicture: {}", (run / kModelFile).string(),
                            (run / kPreviewFile).string());
}

// Null without --view.
std::unique_ptr<viewer::Server> server_for(const Arguments& arguments) {
  if (arguments.has("--view")) return open_server(arguments);
  for (const char* option : {"--host", "--port"}) {
    if (!arguments.has(option)) continue;
    throw UsageError(fmt::format("{} would have no effect without --view", option));
  }
  return nullptr;
}

viewer::Status first_status(const std::optional<Checkpoint>& checkpoint) {
  viewer::Status status{.state = viewer::State::training};
  if (checkpoint) status.log = checkpoint->log;
  if (!status.log.empty()) status.latest = status.log.back();
  if (checkpoint) status.latest.step = checkpoint->position.step;
  return status;
}

// A run, from the reading of its photos to its end.
class Training {
 public:
  Training(RunFolder& run, const Arguments& arguments, Start start)
      : run_(run), arguments_(arguments), start_(std::move(start)), settings_(start_.settings) {}

  void carry_out(std::unique_ptr<viewer::Server> server) {
    open();
    if (server && !dataset_.train.empty()) {
      page_.emplace(
          std::move(server),
          viewer::Scene{staging_of(run_.path(), settings_, dataset_, Scenery(dataset_.points)),
                        device_.name, dataset_},
          first_status(start_.checkpoint));
    }
    catch_interrupts();
    if (start_.is_trained) {
      const Splats splats = read_model(run_ / kModelFile);
      engine_->set_splats(splats);
      complete({run_, *engine_, dataset_, settings_, start_.job}, splats);
    } else {
      train();
    }
    report();
  }

 private:
  void open() {
    const std::filesystem::path data = arguments_.text("DATA");
    // The driver takes about as long to start as the photos take to decode.
    auto starting = std::async(std::launch::async, [&] {
      return start_.is_trained ? viewing_engine(Splats(), start_.settings)
                               : make_engine(engine_request(start_.settings));
    });
    dataset_ = start_.history ? open_dataset_of(*start_.history, data, settings_, Decode::both)
                              : open_for_training(data, settings_);
    const std::optional<History>& history = start_.history;
    if (history && history->record && !shares_photos(dataset_.capture->shots, *history->record)) {
      throw UsageError("cannot resume: the photos are not those of the run");
    }
    warn_all(dataset_.warnings);
    check_effects(start_.sources, dataset_);
    for (const std::string& ending : start_.job.exports) {
      if (ending != "html") require_origin_fits(export_path(run_.path(), ending), dataset_.origin);
    }
    engine_ = starting.get();
    device_ = describe(engine_->kind(), settings_.device_index);
  }

  void begin(const Settings& planned) {
    keeper_.plan(planned);
    record_start(run_, start_, arguments_.text("DATA"), dataset_, planned);
    keeper_.plan(planned);  // Those files have used their room.
    start_.job.config = to_toml(planned);
    announce({start_.settings, planned, dataset_.train, device_.kind}, device_);
    if (start_.checkpoint) {
      note(fmt::format("Resuming after step {}.", start_.checkpoint->position.step));
    }
  }

  TrainReport fit_model() {
    ProgressBar bar;
    bool asked = false;
    TrainHooks hooks{
        .progress =
            [&](const LogRow& row) {
              show(bar, row);
              keeper_.follow(row.splats);
            },
        .note = note,
        .planned = [&](const Settings& planned) { begin(planned); },
        .stop = interrupted,
        .save =
            [&](const Checkpoint& state) {
              keeper_.save(state, std::exchange(asked, false),
                           interrupted() || state.position.step == hooks.stop_at);
              if (page_) page_->watch().saved(keeper_.failure());
            },
    };
    if (arguments_.has("--stop-at"))
      hooks.stop_at = arguments_.integer("--stop-at", 0, 0, 100000000);
    if (page_) {
      page_->watch().attach(hooks);
      hooks.save_now = [&asked, is_wanted = hooks.save_now] { return asked = is_wanted(); };
      note("Watch at " + page_->url());
    }
    if (start_.checkpoint) return fit(*engine_, dataset_, settings_, hooks, {&*start_.checkpoint});
    const std::optional<Splats> given = given_splats(settings_, dataset_, warn);
    return fit(*engine_, dataset_, settings_, hooks, {.model = given ? &*given : nullptr});
  }

  void train() {
    const TrainReport report = fit_model();
    if (!report.finished) {
      keeper_.stop(*engine_, report);
      throw Error(fmt::format("interrupted after step {}; carry on with: {}", report.steps,
                              resume_command(run_, arguments_)));
    }
    run_.keep();
    if (settings_.seconds > 0 && report.train_seconds > 1.05 * settings_.seconds) {
      warn(fmt::format("training took {:.2f} s: setting up and single steps take too long for {} s",
                       report.train_seconds, settings_.seconds));
    }
    const Splats splats = engine_->splats();
    start_.job.metrics = metrics_json({.folder = run_.path(),
                                       .data = arguments_.text("DATA"),
                                       .report = report,
                                       .device = device_,
                                       .backend = engine_->backend(),
                                       .profile = engine_->training_profile(),
                                       .origin = dataset_.origin});
    finish({run_, *engine_, dataset_, settings_, start_.job}, splats, report);
    if (settings_.checkpoint && !keeper_.failure().empty()) {
      fail_after_model(run_, keeper_.failure());
    }
  }

  void report() {
    run_.release_reserve();
    const Metrics metrics = read_metrics(run_.path()).value();
    print_result(arguments_.has("--json")
                     ? metrics.json
                     : summary(run_, metrics, dataset_, start_.history.has_value()));
    if (!page_ || interrupted()) return;
    page_->watch().finish({.steps = static_cast<uint32_t>(metrics.steps),
                           .splats = static_cast<size_t>(metrics.splats),
                           .train_seconds = metrics.train_seconds},
                          metrics.scores);
    note(fmt::format("Still showing the model at {} (Ctrl-C stops it)", page_->url()));
    page_->serve(*engine_, interrupted);
  }

  RunFolder& run_;
  const Arguments& arguments_;
  Start start_;
  Settings settings_;  // With the downscale that was used.
  Dataset dataset_;
  Keeper keeper_{run_, dataset_};
  std::unique_ptr<Engine> engine_;
  Device device_{};
  std::optional<viewer::Viewer> page_;
};

int run_train(const Arguments& arguments) {
  using enum RunFolder::Opening;
  const bool resuming = arguments.has("--resume");
  if (resuming && !arguments.has("--output")) throw UsageError("--resume needs the run's -o");
  const std::filesystem::path data = arguments.text("DATA");
  Start start{.sources = arguments.sources, .job = {exports_of(arguments)}};
  if (!resuming) start.settings = load_settings(start.sources, Purpose::train);
  std::unique_ptr<viewer::Server> server = server_for(arguments);
  RunFolder run(arguments.text("--output", data.native()), resuming                    ? resume
                                                           : arguments.has("--output") ? fresh
                                                                                       : named);
  if (resuming) reopen(run, start);
  if (!resuming) import_if_unposed(data, start.settings);
  // A resumed run brings its own number of threads.
  return on_threads(start.settings.threads, [&] {
    Training(run, arguments, std::move(start)).carry_out(std::move(server));
    return 0;
  });
}

}  // namespace

Command train_command() {
  return {
      "train", "Train a splat scene from a video, photos or a posed dataset.",
      with_settings({{.name = "DATA",
                      .help = "A video, a folder of photos, or a dataset: its folder or a zip.",
                      .required = true},
                     {.name = "--output",
                      .help = "The run folder, which must be new. The default is in runs/.",
                      .value_name = "RUN",
                      .alias = "-o"},
                     {.name = "--export",
                      .help = "Also write the model in this format. May be repeated.",
                      .kind = Parameter::Kind::list,
                      .choices = {viewer::kFormats.begin() + 1, viewer::kFormats.end()}},
                     {.name = "--view",
                      .help = "Serve a page that shows the run, and then the model until Ctrl-C.",
                      .kind = Parameter::Kind::flag},
                     port_parameter(),
                     host_parameter(),
                     {"--stop-at", "Stop after this step, as Ctrl-C would.", "STEP"},
                     {.name = "--resume",
                      .help = "Carry on the run in -o from its checkpoint.",
                      .kind = Parameter::Kind::flag}},
                    Purpose::train),
      run_train};
}

}  // namespace splat::cli
