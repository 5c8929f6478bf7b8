#include "blocks/worker.h"

#include <random>
#include <thread>

#include "base/errors.h"
#include "base/file_lock.h"
#include "base/files.h"
#include "base/ranges.h"
#include "base/system.h"
#include "blocks/fading.h"
#include "blocks/seeds.h"
#include "blocks/sizing.h"
#include "blocks/surroundings.h"
#include "run/inputs.h"
#include "run/json.h"
#include "run/keeping.h"
#include "run/metrics.h"
#include "sfm/import/source.h"
#include "train/engines.h"
#include "train/training_views.h"

namespace splat::blocks {
namespace {

constexpr std::string_view kDeskPrefix = ".worker-";

// Where a file system has no locks, two workers may train one block at once. So each writes in a
// folder of its own, and renames what is complete.
class Desk {
 public:
  explicit Desk(fs::path block) : block_(std::move(block)), own_([this] { return make(); }) {}

  void save(const Checkpoint& checkpoint) const {
    write_checkpoint(own_.path() / kCheckpointFile, checkpoint);
    std::error_code error;
    fs::rename(own_.path() / kCheckpointFile, block_ / kCheckpointFile, error);
    if (error) throw FileError(block_ / kCheckpointFile, "cannot write: " + error.message());
    sync_path(block_);
  }

  // It fails if another worker's result is there.
  void hand_in(const Splats& splats, const WriteOptions& notes, const std::string& report) {
    write_model(own_.path() / kModelFile, splats, notes);
    write_file(own_.path() / kReportFile, report);
    if (const int code = own_.keep_as(block_ / kResultFolder))
      throw file_error(block_ / kResultFolder, "cannot write: {}",
                       std::generic_category().message(code));
    sync_path(block_);
    std::error_code ignored;
    for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(block_), {})) {
      if (entry.filename().string().starts_with(kDeskPrefix)) fs::remove_all(entry, ignored);
    }
  }

 private:
  [[nodiscard]] fs::path make() const {
    fs::path path = block_ / fmt::format("{}{:08x}", kDeskPrefix, std::random_device()());
    make_folder(path);
    return path;
  }

  fs::path block_;
  Scratch own_;
};

class Worker {
 public:
  Worker(const Planned& planned, size_t index, const Station& station, Observer& observer)
      : planned_(planned),
        plan_(planned.plan()),
        index_(index),
        block_(plan_.blocks[index]),
        settings_(block_settings(station.settings, plan_.fits.sky)),
        card_(station.card),
        observer_(observer),
        part_(part_of(plan_, index)) {}

  void run() {
    load_photos();
    const Sight sight(mapped(dataset_.train, &View::camera));
    dataset_.points = sight.shown(dataset_.points);
    const Splats first =
        first_splats(dataset_, settings_, sight.surroundings(planned_.coarse(), part_), part_);
    Desk desk(folder_);
    const double asked = monotonic_seconds();
    auto turn = card_ != nullptr ? std::unique_lock(*card_) : std::unique_lock<std::mutex>();
    began_ += monotonic_seconds() - asked;
    observer_.check();
    std::unique_ptr<Engine> engine = make_engine(engine_request(settings_));
    const Device device = describe(engine->kind(), settings_.device_index);
    const TrainReport report = fit_part(*engine, device, first, desk);
    const std::string metrics = metrics_json({{}, {}, report, device, *engine, {}});
    Splats splats = engine->splats();
    engine.reset();
    turn = {};
    splats = share_of(std::move(splats), part_, settings_.max_splats);

    OrderedJson json{{"version", kReportVersion}, {"plan", plan_.key},
                     {"block", index_},           {"photos", block_.views.size()},
                     {"splats", splats.size()},   {"hash", hash_of(splats)}};
    json["metrics"] = OrderedJson::parse(metrics);
    json["log"] = mapped(report.log, [](const LogRow& row) {
      return OrderedJson{row.step, row.splats, row.progress, row.seconds, row.loss, row.psnr};
    });
    json["seconds"] = earlier_seconds_ + monotonic_seconds() - began_;
    desk.hand_in(splats, notes_of(settings_, dataset_.origin, {}), indented(json));
    if (std::error_code ignored; !settings_.checkpoint)
      fs::remove(folder_ / kCheckpointFile, ignored);
  }

 private:
  void load_photos() {
    dataset_ = planned_.dataset(settings_, block_.views, history_of(planned_.run()));
    std::vector<View>& views = dataset_.train;
    const std::vector<Checksums> sums = take_in(views, 1, [&] { observer_.check(); });
    for (size_t i = 0; i < views.size(); ++i) {
      const size_t view = block_.views[i];
      if (content_of(views[i].camera, sums[i]) != plan_.views[view].content)
        planned_.refuse_photo(view);
      if (plan_.fits.refined.empty()) continue;
      const RefinedView& refined = plan_.fits.refined[view];
      views[i].camera.rotation = refined.camera.rotation;
      views[i].camera.translation = refined.camera.translation;
      part_.gains.push_back(refined.gain);
    }
    if (std::ranges::count(part_.gains, Vec3f{1, 1, 1}) == std::ssize(part_.gains))
      part_.gains.clear();
  }

  TrainReport fit_part(Engine& engine, const Device& device, const Splats& first,
                       const Desk& desk) {
    std::optional<Checkpoint> checkpoint;
    if (is_there(folder_ / kCheckpointFile)) {
      checkpoint = read_checkpoint(folder_ / kCheckpointFile);
      if (checkpoint->dataset_key != (training_key(dataset_) ^ part_.key))
        throw FileError(folder_ / kCheckpointFile, "is of another plan or block; delete it");
      earlier_seconds_ = checkpoint->position.train_seconds;
    }
    observer_.note(fmt::format(
        "{} block {} on {} photos with {} ({}){}.", checkpoint ? "Resuming" : "Training", index_,
        dataset_.train.size(), name_of(device.kind, settings_.device_index), device.name,
        checkpoint ? fmt::format(", after step {}", checkpoint->position.step) : ""));
    std::string failure;
    const TrainHooks hooks{
        .progress =
            [&](const LogRow& row) {
              observer_.show(row.progress, fmt::format("block {}  step {}  loss {:.4f}  {} splats",
                                                       index_, row.step, row.loss, row.splats));
            },
        .note = [&](const std::string& text) { observer_.notice(text); },
        .stop = [&] { return observer_.stop(); },
        .save =
            [&](const Checkpoint& state) {
              failure = failure_of([&] { desk.save(state); });
              if (!failure.empty()) observer_.warn(failure);
            }};
    TrainReport report = fit(engine, dataset_, settings_, hooks,
                             {checkpoint ? &*checkpoint : nullptr, &first, &part_, true});
    if (report.finished) return report;
    throw work_error(
        "interrupted after step {} of block {}; {}", report.steps, index_,
        failure.empty() ? "the same command carries on" : "its checkpoint could not be written");
  }

  const Planned& planned_;
  const Plan& plan_;
  size_t index_;
  const Block& block_;
  Settings settings_;
  std::mutex* card_;
  Observer& observer_;
  Part part_;
  fs::path folder_ = planned_.folder_of(index_);
  double began_ = monotonic_seconds();
  double earlier_seconds_ = 0;
  Dataset dataset_;
};

}  // namespace

bool train_block(const Planned& planned, size_t block, const Station& station, Observer& observer) {
  if (planned.report_of(block)) return false;
  observer.becomes_stoppable();
  const fs::path folder = planned.folder_of(block);
  make_folder(folder);
  const FileLock lock(folder / "lock", O_RDWR | O_CREAT);
  if (!lock.take())
    observer.note(fmt::format("Waiting for another worker, which has block {}.", block));
  // A worker that ended now would let the merge start before the block is done.
  while (!lock.take()) {
    observer.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  if (planned.report_of(block)) return false;
  if (is_there(folder / kResultFolder)) {
    throw FileError(folder / kResultFolder, "is damaged, or of another plan or block; delete it");
  }
  platform::return_free_memory();
  try {
    Worker(planned, block, station, observer).run();
  } catch (const FileError&) {
    if (!planned.report_of(block)) throw;
    return false;
  }
  return true;
}

}  // namespace splat::blocks
