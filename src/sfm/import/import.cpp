#include "sfm/import/import.h"

#include <fmt/format.h>

#include <utility>

#include "base/errors.h"
#include "base/mebibytes.h"
#include "base/ranges.h"
#include "data/find_capture.h"
#include "sfm/import/colmap/solver.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/losses.h"
#include "sfm/import/own_solver.h"
#include "sfm/import/progress.h"
#include "sfm/import/stages_file.h"
#include "sfm/import/workspace.h"

namespace splat::capture {
namespace {

constexpr size_t kFewestPictures = 3;

std::unique_ptr<Workspace> open_workspace(const Source& source, const Hooks& hooks) {
  const std::vector<fs::path> places = places_for(source);
  try {
    return std::make_unique<Workspace>(source, places.front());
  } catch (const FileError& error) {
    if (places.size() == 1) throw;
    hooks.note(fmt::format("{}; using {} instead.", error.what(), places.back().string()));
    return std::make_unique<Workspace>(source, places.back());
  }
}

void warn_of_unreadable(const Source& source, const Hooks& hooks) {
  if (source.unreadable.empty()) return;
  hooks.warn(
      fmt::format("{} pictures in camera raw or another format that splat does not read are left "
                  "out, starting with {}; convert them to JPEG or PNG to use them",
                  source.unreadable.size(), source.unreadable.front().string()));
}

void require_means(const Source& source, const ImportOptions& options) {
  if (source.videos.empty() && source.photos.size() < kFewestPictures) {
    throw file_error(source.given, "finding its camera poses takes at least {} photos, not {}",
                     kFewestPictures, source.photos.size());
  }
  std::vector<std::string> programs;
  if (options.solver == Solver::colmap) programs.emplace_back("colmap");
  if (!source.videos.empty()) programs.insert(programs.end(), {"ffmpeg", "ffprobe"});
  const bool is_for_video = !source.is_video && !source.videos.empty();
  require_programs(programs, "finding the camera poses of " +
                                 (is_for_video ? source.videos[0] : source.given).string());
}

// One input's way from its files to its poses in a workspace's place.
class Import {
 public:
  Import(const Source& source, const Workspace& work, const Hooks& hooks,
         const ImportOptions& options)
      : source_(source),
        work_(work),
        hooks_(hooks),
        options_(options),
        solver_(options.solver.value_or(Solver::splat)),
        progress_(hooks, source, solver_) {}

  Kept run() && {
    hooks_.note(fmt::format("{} the camera poses of {}.",
                            work_.is_resumed() ? "Carrying on with" : "Finding",
                            source_.given.string()));
    sfm::Reconstruction model;
    try {
      prepare();
      model = solve();
      judge(model);
    } catch (const Interrupted&) {
      throw;
    } catch (...) {
      // Only finished stages and COLMAP's log are worth keeping.
      if (!is_present(work_.folder() / kStagesFile) && !is_present(work_.folder() / kLogFile)) {
        work_.discard();
      }
      throw;
    }
    enlarge(model, pictures_);
    if (options_.frame) reframe(model);
    Kept kept{work_.place(), record_for(model)};
    const size_t earlier = earlier_numbers(kept.folder).size();
    work_.commit(source_, pictures_, model, kept.record);
    const bool has_moved = earlier_numbers(kept.folder).size() > earlier;
    hooks_.note(fmt::format("The poses are kept in {}{}.", kept.folder.string(),
                            has_moved ? ", and those from before in its folder earlier" : ""));
    if (hooks_.glimpse) {
      hooks_.glimpse(as_shown({model.lenses, model.pictures, std::move(model.points)}, pictures_));
    }
    return kept;
  }

 private:
  std::optional<int> card() {
    if (!std::exchange(has_asked_, true) && options_.card && solver_ == Solver::splat) {
      card_ = options_.card();
    }
    return card_;
  }

  // Only then can masks there have been drawn on these frames.
  [[nodiscard]] bool has_frames_already() const {
    const fs::path record = work_.place() / kRecordFile;
    return is_present(record) && read_record(record).key == source_.key;
  }

  void prepare() {
    if (!source_.photos.empty()) add_photos(pictures_, source_, work_.folder(), progress_);
    const bool uses_masks = options_.uses_masks && solver_ == Solver::splat;
    if (uses_masks && !source_.photos.empty()) {
      add_masks(pictures_, source_.path);
      if (holds_photos(work_.place(), source_)) add_masks(pictures_, work_.place());
    }
    if (!source_.videos.empty()) {
      // Nothing bounds what ffmpeg takes of a card.
      const auto decoder = [&] { return options_.memory.card == 0 ? card() : std::nullopt; };
      add_frames(pictures_, source_, work_.folder(), decoder, progress_);
      if (uses_masks && has_frames_already()) add_frame_masks(pictures_, work_.place());
    }
    if (pictures_.all.size() < kFewestPictures) {
      throw file_error(source_.given, "the camera hardly moves in its {} frames.\n{}",
                       pictures_.frames, kParallaxAdvice);
    }
  }

  [[nodiscard]] sfm::SolveOptions solving() const {
    return {card_, options_.seed, options_.memory};
  }

  void leave_card_if_too_small() {
    const size_t needed = sfm::least_card_bytes(pictures_.shoot, solving());
    if (options_.memory.card == 0 || needed <= options_.memory.card) return;
    hooks_.note(fmt::format("Using the CPU: on the GPU, these {} need a --max-memory of {} MiB.",
                            noun_for(source_), mebibytes(needed)));
    card_.reset();
  }

  sfm::Reconstruction solve() {
    if (pictures_.all.size() > sfm::kMostPictures) {
      throw file_error(source_.given, "has {} {}, and at most {} can be posed together",
                       pictures_.all.size(), noun_for(source_), sfm::kMostPictures);
    }
    if (card()) leave_card_if_too_small();
    progress_.expect_pictures(pictures_.all.size(), card_.has_value());
    return solver_ == Solver::colmap
               ? solve_with_colmap(pictures_, work_.folder(), options_.seed, progress_)
               : solve_with_splat(pictures_, work_.folder(), solving(), progress_);
  }

  void judge(const sfm::Reconstruction& model) const {
    const size_t count = pictures_.all.size();
    const size_t placed = count - model.lost.size();
    const std::string losses = describe_losses(pictures_, model.lost);
    if (placed < kFewestPictures || 4 * placed < count) {
      const fs::path log = work_.folder() / kLogFile;
      throw file_error(source_.given, "placed {} of the {} {}, too few for a scene.{}{}", placed,
                       count, noun_for(source_), losses,
                       solver_ == Solver::colmap ? "\nCOLMAP's output is in " + log.string() : "");
    }
    for (const std::string& warning : model.warnings) hooks_.warn(warning);
    if (model.lost.empty()) return;
    hooks_.warn(fmt::format("{} of the {} {} could not be placed.{}", count - placed, count,
                            noun_for(source_), losses));
  }

  void reframe(sfm::Reconstruction& model) const {
    sfm::Glimpse glimpse{model.lenses, model.pictures};
    for (const sfm::ScenePoint& point : model.points) glimpse.points.push_back({point.position});
    const Similarity frame = options_.frame(as_shown(std::move(glimpse), pictures_),
                                            mapped(pictures_.all, &Picture::fix));
    for (std::optional<sfm::Registration>& pose : model.pictures) {
      if (pose) frame.carry(pose->rotation, pose->translation);
    }
    for (sfm::ScenePoint& point : model.points) point.position = frame(point.position);
  }

  [[nodiscard]] Record record_for(const sfm::Reconstruction& model) const {
    const auto name_of = [&](sfm::LostPicture lost) { return pictures_.all[lost.picture].name; };
    return {.key = source_.key,
            .frames = pictures_.frames,
            .photos = pictures_.all.size(),
            .placed = pictures_.all.size() - model.lost.size(),
            .stages = progress_.times(),
            .solver = solver_,
            .device = card_ ? "cuda" : "cpu",
            .seed = options_.seed,
            .points = model.points.size(),
            .reprojection_error = model.reprojection_error,
            .lost = mapped(model.lost, name_of)};
  }

  const Source& source_;
  const Workspace& work_;
  const Hooks& hooks_;
  const ImportOptions& options_;
  Solver solver_;
  Progress progress_;
  Pictures pictures_;
  bool has_asked_ = false;
  std::optional<int> card_;
};

}  // namespace

Kept import_source(const Source& source, const Hooks& hooks, const ImportOptions& options) {
  warn_of_unreadable(source, hooks);
  if (std::optional<Kept> kept = find_kept(source, options.solver)) {
    const bool lacks_videos = kept->record.key != source.key && !source.videos.empty();
    hooks.note(fmt::format(
        "Using the poses kept in {}: {} of {} {} were placed.{}", kept->folder.string(),
        kept->record.placed, kept->record.photos, lacks_videos ? "photos" : noun_for(source),
        lacks_videos ? " Delete that folder to pose the videos with them." : ""));
    return std::move(*kept);
  }
  require_means(source, options);
  if (!source.is_video && holds_poses(source.path.parent_path())) {
    hooks.note(source.path.parent_path().string() + " has poses; give that folder to use them.");
  }
  const std::unique_ptr<Workspace> work = open_workspace(source, hooks);
  if (is_present(work->place() / kRecordFile) && !(options.solver && find_kept(source))) {
    hooks.note(source.given.string() + " has changed since its poses were found.");
  }
  return Import(source, *work, hooks, options).run();
}

Kept import_into(const Source& source, const fs::path& folder, const Hooks& hooks,
                 const ImportOptions& options) {
  warn_of_unreadable(source, hooks);
  require_means(source, options);
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(folder), error);
  if (error) throw FileError(folder, error.message());
  if (!place.has_filename()) place = place.parent_path();
  // What lies in such a folder is taken for its own input's.
  if (!is_named(place) && place != places_for(source).front()) {
    throw FileError(folder, "a name that ends in .poses is for the poses kept beside an input");
  }
  finish_interrupted_commit(source, place);
  const Workspace work(source, place);
  return Import(source, work, hooks, options).run();
}

}  // namespace splat::capture
