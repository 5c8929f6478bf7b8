#include "viewer/jobs.h"

#include <fmt/format.h>

#include "config/effect.h"
#include "run/allowed.h"
#include "run/metrics.h"
#include "run/staging.h"
#include "run/subject.h"
#include "scene/orbit.h"
#include "splat/error.h"
#include "train/cpu_plan.h"
#include "train/engines.h"
#include "viewer/large_models.h"

namespace splat::viewer {
namespace {

void open_photos(Scene& scene, const Subject& subject, const fs::path& data) {
  const OpenedModel& model = subject.model;
  const Settings& settings = subject.settings;
  Dataset dataset = open_dataset_for(model, data, settings, Decode::nothing);
  if (dataset.train.empty()) throw FileError(data, "it leaves no training photo");
  subject.observer.warn_all(dataset.warnings);
  // The splats are gone by then, so the photos are given the cameras that are known now.
  scene.decode = [data, history = model.history, settings, known = dataset] {
    Dataset decoded = open_dataset_of(history, data, settings, Decode::both);
    for (const auto split : {&Dataset::train, &Dataset::val, &Dataset::test}) {
      if ((decoded.*split).size() != (known.*split).size()) throw FileError(data, "it has changed");
      for (size_t i = 0; i < (known.*split).size(); ++i) {
        (decoded.*split)[i].camera = (known.*split)[i].camera;
      }
    }
    return decoded;
  };
  scene.dataset = std::move(dataset);
}

// From the first training camera.
Orbit first_pose(const Dataset& dataset, const Scenery& scenery, Vec3d up) {
  const std::vector<View> views = without_outlying(dataset.train);
  return pose_at(views.front().camera, layout_of(views, scenery, up), scenery);
}

// As `convert` starts from it, so that a download is the same file. It takes the model's splats.
Handover original_of(const fs::path& path, OpenedModel& model, const Settings& settings,
                     const fs::path& data, Observer& observer) {
  Site site = site_of(model, data.empty() ? Cameras::unwanted : Cameras::wanted, observer, data);
  Handover original{std::move(model.state.splats),
                    notes_of(settings, model.history.origin, model.history.sky), std::move(site)};
  original.notes.page.title = title_of(path);
  model.state = {};
  return original;
}

Scene photos_of(const v1::ViewJob& job, const Subject& subject) {
  Scene scene{.background = background_of(subject.settings)};
  if (!job.data.empty()) {
    open_photos(scene, subject, job.data);
  } else if (!subject.model.history.data.empty()) {
    try {
      open_photos(scene, subject, subject.model.history.data);
    } catch (const Error& error) {
      subject.observer.warn(fmt::format("{}; to see the run's photos, give --data", error.what()));
    }
  }
  if (!scene.decode) refuse_data_settings(subject.sources);
  check_effects(subject.sources, scene.dataset);
  return scene;
}

void choose_home(Scene& scene, Handover& original, const std::string& up_name) {
  const bool is_run = original.site.orbit.has_value();
  scene.notes = original.notes;
  scene.world = original.site.world;
  if (scene.decode && !is_run) scene.world = world_of(scene.dataset, original.splats);
  const Vec3d up = up_name.empty() ? scene.world.up : axis_named(up_name);
  Orbit& home = scene.notes.page.home;
  home = scene.decode ? first_pose(scene.dataset, Scenery(original.splats), up)
         : is_run     ? *original.site.orbit
                      : orbit_of(original.splats, up);
  home.up = up;
  // A page that is downloaded would not otherwise know this way up.
  if (!up_name.empty() || (scene.decode && !is_run)) original.start = home;
}

std::unique_ptr<Server> open_server(const std::string& host, std::optional<int> port) {
  kPort.check(port);
  Address address{.port = port};
  if (!host.empty()) address.host = host;
  return std::make_unique<Server>(address);
}

Status first_status(const std::optional<Checkpoint>& checkpoint) {
  Status status{.state = State::training};
  if (checkpoint) status.log = checkpoint->log;
  if (!status.log.empty()) status.latest = status.log.back();
  if (checkpoint) status.latest.step = checkpoint->position.step;
  return status;
}

}  // namespace

void run_view(v1::ViewJob job, const SettingSources& sources, Observer& observer,
              const Serving& serving) {
  job.up = one_of("--up", job.up, kAxisNames);
  std::unique_ptr<Server> server = open_server(job.host, job.port);
  std::unique_ptr<SogLevels> stored = levels_to_stream(job.model, sources);
  Subject subject = stored ? coarsest_subject(job.model, *stored, sources, observer)
                           : open_subject(job.model, sources, Purpose::render, observer);
  const std::optional<Metrics> run = read_metrics(job.model);
  Scene scene = photos_of(job, subject);
  // A dataset that is gone has had its warning.
  const fs::path data = job.data.empty() && scene.decode ? subject.model.history.data : job.data;
  Handover original = original_of(job.model, subject.model, subject.settings, data, observer);
  choose_home(scene, original, job.up);
  const size_t count = stored ? stored->finest_count() : original.splats.size();
  const int degree = stored ? kMaxShDegree : original.splats.sh_degree;
  Status status{.latest = {.splats = count}};
  const std::unique_ptr<Engine> engine = viewing_engine(Splats(), subject.settings);
  scene.device = describe(engine->kind(), subject.settings.device_index).name;
  if (const auto text = cpu_fallback_note(subject.settings, engine->kind())) observer.notice(*text);
  if (run && run->scores) status.held_out_psnr = run->scores->psnr;

  auto editor = std::make_shared<Editor>(std::move(original), edits_file_of(job.model));
  std::optional<Streaming> streaming;
  if (stored || count > engine->splat_limit(degree)) {
    const size_t budget = splat_budget(*engine, degree);
    scene.levels_note = levels_note(count, budget, stored != nullptr);
    observer.notice(scene.levels_note);
    std::unique_ptr<LevelSource> levels = std::move(stored);
    if (!levels) levels = levels_of_edited(std::move(*editor), budget, scene, observer);
    status.latest.splats = levels->finest_count();
    editor.reset();
    streaming.emplace(Streaming{std::move(levels), budget, *engine});
  }
  Viewer page(std::move(server), std::move(scene), std::move(status), std::move(streaming));
  if (editor)
    page.allow_edits(std::move(editor), *engine, {subject.model.history, data, subject.settings});
  observer.becomes_stoppable();
  serving(page.url());
  page.serve(*engine, [&] { return observer.stop(); });
}

RunPage::RunPage(const v1::TrainJob& job, Serving serving) : serving_(std::move(serving)) {
  require_effect(job.view || job.host.empty(), "--host", "without --view");
  require_effect(job.view || !job.port, "--port", "without --view");
  if (job.view) server_ = open_server(job.host, job.port);
}

void RunPage::load(Run& run) {
  if (!server_) return run.load({});
  const auto lobby = [&]() -> Lobby& {
    if (lobby_) return *lobby_;
    lobby_.emplace(title_of(run.folder()));
    server_->start([this, token = server_->token()](const Request& request) {
      return lobby_->answer(request, token);
    });
    serving_(server_->url());
    return *lobby_;
  };
  try {
    run.load({[&](double fraction, std::string_view text) { lobby().show(fraction, text); },
              [&](sfm::Glimpse glimpse) { lobby().show(std::move(glimpse)); }});
  } catch (const std::exception& error) {
    if (lobby_) lobby_->fail(error.what());
    throw;
  }
}

void RunPage::attach(const Run& run, TrainHooks& hooks) {
  const Dataset& dataset = run.dataset();
  if (!server_ || dataset.train.empty()) return;
  const bool has_folder = !run.folder().empty();
  Scene scene{notes_of(run.settings(), dataset.origin, run.history().sky),
              world_of(dataset, Splats()), background_of(run.settings()), run.device().name,
              dataset};
  scene.notes.page.title = title_of(has_folder ? run.folder() : "scene");
  scene.notes.page.home = first_pose(dataset, Scenery(dataset.points), scene.world.up);
  page_.emplace(std::move(server_), std::move(scene), first_status(run.checkpoint()));
  Watch& watch = page_->watch();
  watch.attach(hooks);
  hooks.found_sky = [&page = *page_](SkyMark sky) { page.mark_sky(sky); };
  if (has_folder) {
    hooks.save = [&](const Checkpoint& /*state*/) { watch.saved(run.save_failure()); };
  } else {
    watch.saved("this run has no folder to save in");
  }
  if (!lobby_) serving_(page_->url());
}

void RunPage::linger(Run& run, const RunResult& result, Observer& observer) {
  if (!page_ || observer.stop()) return;
  OpenedModel model = open_model(run.folder());
  page_->allow_edits(std::make_shared<Editor>(original_of(run.folder(), model, run.settings(),
                                                          model.history.data, observer),
                                              edits_file_of(run.folder())),
                     run.engine(), {model.history, model.history.data, run.settings()});
  page_->watch().finish(result.report, result.scores);
  observer.note(fmt::format("Still showing the model at {} (Ctrl-C stops it)", page_->url()));
  page_->serve(run.engine(), [&] { return observer.stop(); });
}

}  // namespace splat::viewer
