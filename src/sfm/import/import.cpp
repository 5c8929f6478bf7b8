#include "sfm/import/import.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/errors.h"
#include "data/find_capture.h"
#include "sfm/import/colmap/colmap.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/workspace.h"

namespace splat::capture {
namespace {

constexpr size_t kFewestPhotos = 3;
constexpr const char* kAdvice =
    "Walk around the subject instead of turning on the spot, so that each picture shares two "
    "thirds "
    "of its view with the last. Move slowly, in good light, without zooming. Keep the scene still, "
    "and include surfaces with texture: blank walls, glass and sky give nothing to match.";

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

// Times one stage after another, with the programs that each ran.
class Stopwatch {
 public:
  Stopwatch(Record& record, const Hooks& hooks) : record_(record), hooks_(hooks) {}

  void finish(const char* stage, std::string_view result) {
    const StageTime end = now();
    const StageTime& time = record_.stages.emplace_back(stage, end.seconds - start_.seconds,
                                                        end.cpu_seconds - start_.cpu_seconds);
    hooks_.note(
        fmt::format("{} in {:.1f} s ({:.1f} s of CPU).", result, time.seconds, time.cpu_seconds));
    start_ = end;
  }

 private:
  static StageTime now() {
    StageTime time{.seconds = monotonic_seconds()};
    for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
      rusage usage{};
      getrusage(who, &usage);
      for (const timeval part : {usage.ru_utime, usage.ru_stime}) {
        time.cpu_seconds +=
            static_cast<double>(part.tv_sec) + 1e-6 * static_cast<double>(part.tv_usec);
      }
    }
    return time;
  }

  Record& record_;
  const Hooks& hooks_;
  StageTime start_ = now();
};

template <class Predicate>
Pairs pairs_where(size_t count, const Predicate& is_wanted) {
  Pairs pairs;
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = a + 1; b < count; ++b) {
      if (is_wanted(a, b)) pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

// Neighbours in time, and all pairs of a sample, which closes loops.
bool is_likely(size_t a, size_t b, size_t count) {
  constexpr size_t kAllPairsUpTo = 24;
  constexpr size_t kLargestSample = 60;
  const size_t gap = b - a;
  const size_t stride = std::max<size_t>(4, divide_up(count, kLargestSample));
  return count <= kAllPairsUpTo || gap <= 4 || gap == 6 || gap == 9 || gap == 14 ||
         (a % stride == 0 && b % stride == 0);
}

// Each picture that was left out against all others, thinned evenly if those are too many.
Pairs further_pairs(const Model& model) {
  constexpr size_t kMostPerPicture = 50;
  const size_t count = model.is_placed.size();
  const Pairs all = pairs_where(count, [&](size_t a, size_t b) {
    return !(model.is_placed[a] && model.is_placed[b]) && !is_likely(a, b, count);
  });
  const size_t wanted = std::min(all.size(), kMostPerPicture * count);
  Pairs pairs(wanted);
  for (size_t i = 0; i < wanted; ++i) pairs[i] = all[i * all.size() / wanted];
  return pairs;
}

Model solve(Colmap& colmap, size_t count, Stopwatch& stopwatch) {
  colmap.find_features();
  stopwatch.finish("features", "Found features");
  const auto attempt = [&](int number, const Pairs& pairs) {
    colmap.match(pairs);
    stopwatch.finish("matching", fmt::format("Matched {} pairs", pairs.size()));
    Model model = colmap.place(number);
    stopwatch.finish("placing", fmt::format("Placed {} of {}", model.placed, count));
    return model;
  };
  Model first =
      attempt(1, pairs_where(count, [&](size_t a, size_t b) { return is_likely(a, b, count); }));
  const Pairs further = further_pairs(first);
  if (100 * first.placed >= 95 * count || further.empty()) return first;
  Model second = attempt(2, further);
  return second.placed > first.placed ? second : first;
}

const char* noun(const Source& source) { return source.is_video ? "frames" : "photos"; }

Pictures prepare(const Source& source, const Workspace& work, const Hooks& hooks) {
  try {
    Pictures pictures = source.is_video ? take_frames(source, work.folder(), hooks)
                                        : copy_photos(source, work.folder(), hooks);
    if (pictures.files.size() >= kFewestPhotos) return pictures;
    throw file_error(source.given, "the camera hardly moves in its {} frames.\n{}", pictures.frames,
                     kAdvice);
  } catch (const FileError&) {
    work.discard();
    throw;
  }
}

void warn_of_losses(const Source& source, const Pictures& pictures, const Model& model,
                    const Hooks& hooks) {
  const size_t count = pictures.files.size();
  if (10 * model.placed >= 9 * count) return;
  const auto lost = std::ranges::find(model.is_placed, false) - model.is_placed.begin();
  hooks.warn(fmt::format(
      "{} of the {} {} could not be placed, starting with {}{}.\n{}", count - model.placed, count,
      noun(source), pictures.names[lost],
      model.others > 0 ? "; the capture fell into parts, and the largest is used" : "", kAdvice));
}

Kept find_poses(const Source& source, const Hooks& hooks) {
  const std::unique_ptr<Workspace> work = open_workspace(source, hooks);
  const bool is_again = fs::exists(work->place() / kRecordFile);
  hooks.note(fmt::format("{} the camera poses of {}{}.",
                         work->is_resumed() ? "Carrying on with" : "Finding", source.given.string(),
                         is_again ? " again, as it has changed" : ""));
  Record record{.key = source.key};
  Stopwatch stopwatch(record, hooks);
  const Pictures pictures = prepare(source, *work, hooks);
  const size_t count = pictures.files.size();
  stopwatch.finish(noun(source), source.is_video
                                     ? fmt::format("Took {} of {} frames", count, pictures.frames)
                                     : fmt::format("Read {} photos", count));

  const fs::path log = work->folder() / kLogFile;
  Model model;
  {
    Colmap colmap(work->folder(), pictures, hooks);
    try {
      model = solve(colmap, count, stopwatch);
    } catch (const ProgramFailed& failure) {
      colmap.forget();
      throw work_error("{}\nIts whole output is in {}", failure.what(), log.string());
    }
  }
  if (model.placed < kFewestPhotos || 4 * model.placed < count) {
    throw file_error(source.given,
                     "COLMAP placed {} of the {} {}, too few for a scene.\n{}\nIts output "
                     "is in {}",
                     model.placed, count, noun(source), kAdvice, log.string());
  }
  warn_of_losses(source, pictures, model, hooks);

  record.frames = pictures.frames;
  record.photos = count;
  record.placed = model.placed;
  work->commit(source, pictures, model.folder, record);
  hooks.note(fmt::format("The poses are kept in {}{}.", work->place().string(),
                         is_again ? ", and those from before in its folder earlier" : ""));
  return {work->place(), record};
}

}  // namespace

Kept import_source(const Source& source, const Hooks& hooks, const ImportOptions& /*options*/) {
  if (!source.unreadable.empty()) {
    hooks.warn(
        fmt::format("{} pictures in camera raw or another format that splat does not read are left "
                    "out, starting with {}; convert them to JPEG or PNG to use them",
                    source.unreadable.size(), source.unreadable.front().string()));
  }
  if (std::optional<Kept> kept = find_kept(source)) {
    hooks.note(fmt::format("Using the poses kept in {}: {} of {} {} were placed.",
                           kept->folder.string(), kept->record.placed, kept->record.photos,
                           noun(source)));
    return std::move(*kept);
  }
  if (!source.is_video && source.photos.size() < kFewestPhotos) {
    throw file_error(source.given,
                     "holds no poses, and finding them takes at least {} photos, not {}",
                     kFewestPhotos, source.photos.size());
  }
  if (!source.is_video && holds_poses(source.path.parent_path())) {
    hooks.note(source.path.parent_path().string() + " has poses; give that folder to use them.");
  }
  require_programs(source.is_video ? std::vector<std::string>{"colmap", "ffmpeg", "ffprobe"}
                                   : std::vector<std::string>{"colmap"},
                   "finding the camera poses of " + source.given.string());
  return find_poses(source, hooks);
}

}  // namespace splat::capture
