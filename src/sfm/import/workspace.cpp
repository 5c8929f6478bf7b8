// A commit is many renames, since the user's files stay where they are. They are first listed in
// the place, and whoever finds that list does the rest. Records move so that a folder has one only
// while it is whole.
#include "sfm/import/workspace.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "data/file_finder.h"
#include "sfm/import/colmap/colmap.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/links.h"
#include "sfm/import/model_writer.h"
#include "sfm/import/room.h"
#include "sfm/import/stages_file.h"

namespace splat::capture {
namespace {

constexpr const char* kLockFile = "splat-import";
constexpr const char* kMovesFile = ".splat-moves";
constexpr const char* kMovingRecord = ".import.json.moving";
constexpr const char* kTrialLink = ".trial-link";

// A named place may be a disk of its own, or lie in a folder that cannot be written.
fs::path workspace_of(const fs::path& place) {
  return is_named(place) ? place / ".poses.partial" : fs::path(place.string() + ".partial");
}

// Named for the format's version and the input.
bool is_stamp(const std::string& name) {
  constexpr size_t kKeyDigits = 16;
  return name.size() == 3 + kKeyDigits && name[0] == 'v' && name[2] == '-' &&
         name.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
}

void clear_workspace(const fs::path& folder) {
  for (const fs::path& path : list_folder(folder)) {
    if (is_stamp(final_name(path))) remove_written(path);
  }
  for (const char* name : {kRecordFile, kFramesFile, kStagesFile, kTrialLink})
    remove_written(folder / name);
  for (const char* name : kModelFiles) remove_written(folder / name);
  remove_colmap_files(folder);
  remove_pictures(folder / kCopiesFolder);
  for (const fs::path& video : list_folder(folder / kFramesFolder)) {
    remove_written(video / kFramesFile);
    remove_pictures(video);
  }
  remove_if_empty(folder / kFramesFolder);
  // Version 1 made its links first.
  for (const char* name : {"images", "masks", "mask"}) {
    if (fs::is_symlink(folder / "result" / name)) fs::remove(folder / "result" / name);
  }
  remove_if_empty(folder / "result");
}

void discard_workspace(const fs::path& folder) {
  clear_workspace(folder);
  // While the user's files keep the folder, this says whose it is.
  std::error_code error;
  if (std::distance(fs::directory_iterator(folder, error), {}) > 1) return;
  remove_written(folder / kLockFile);
  remove_if_empty(folder);
}

// Paths are from the place, but a `from` that starts with a slash is in the workspace.
struct Move {
  fs::path from;
  fs::path to;
};

std::vector<Move> arrivals(const Pictures& pictures, const fs::path& folder, Solver solver) {
  std::vector<Move> moves;
  const auto add = [&](const fs::path& file, const fs::path& to) {
    if (fs::exists(file)) moves.push_back({"/" / file.lexically_relative(folder), to});
  };
  for (const Picture& picture : pictures.all) {
    if (!picture.copy.empty()) add(picture.copy, fs::path("images") / picture.name);
  }
  if (solver == Solver::colmap) {
    add(folder / kLogFile, kLogFile);
    sync_path(folder / kLogFile);
  }
  for (const char* name : kModelFiles) add(folder / name, fs::path("sparse/0") / name);
  return moves;
}

// Whether the place holds these very poses and pictures already.
bool has_arrived(const std::vector<Move>& arriving, const fs::path& place, const Record& record) {
  return is_present(place / kRecordFile) && read_record(place / kRecordFile).key == record.key &&
         std::ranges::all_of(arriving, [&](const Move& move) {
           return is_file(place / move.to) &&
                  read_file(place / move.to) ==
                      read_file(workspace_of(place) / inner_path(move.from));
         });
}

std::vector<Move> read_moves(const fs::path& path) {
  const std::string bytes = read_file(path);
  ByteReader reader(path, bytes);
  std::vector<Move> moves(std::ranges::count(bytes, '\0') / 2);
  for (Move& move : moves) move = {reader.read_string(), inner_path(reader.read_string())};
  return moves;
}

// A move is done if its file has arrived, since a later one may have put another where it was.
void make_move(const Move& move, const fs::path& place) {
  const fs::path root = move.from.is_absolute() ? workspace_of(place) : place;
  const fs::path from = root / inner_path(move.from);
  const fs::path to = place / move.to;
  // Once `images` has become a link, what seems to be in it is the user's input.
  const auto is_input = [&](const fs::path& name) {
    return name.has_parent_path() && *name.begin() == "images" && fs::is_symlink(place / "images");
  };
  if (is_input(move.from) || is_input(move.to)) return;
  if (is_present(from) && !is_present(to)) {
    std::error_code error;
    fs::create_directories(to.parent_path(), error);  // They are synced with the moves.
    if (!error) fs::rename(from, to, error);
    if (error) throw FileError(to, "cannot write: " + error.message());
  }
  // An empty `images` would be in the way of the link.
  for (fs::path part = inner_path(move.from).parent_path(); !part.empty();
       part = part.parent_path()) {
    remove_if_empty(root / part);
  }
}

void make_moves(const Source& source, const fs::path& place) {
  const fs::path folder = workspace_of(place);
  if (is_present(folder / kRecordFile) || !is_present(place / kRecordFile)) {
    std::set<fs::path> changed;
    for (const Move& move : read_moves(place / kMovesFile)) {
      const fs::path dataset = (place / move.to).parent_path();
      if (move.to.filename() == kRecordFile) {
        const fs::path record = (move.from.is_absolute() ? folder : place) / inner_path(move.from);
        if (is_present(record)) link_photos(source, {dataset, read_record(record)}, place);
        const std::vector<fs::path> folders(changed.begin(), changed.end());
        changed.clear();
        parallel_each(folders.size(), [&](size_t i) {
          if (fs::exists(folders[i])) sync_path(folders[i]);
        });
      }
      make_move(move, place);
      if (!is_present(place / move.to)) continue;
      for (fs::path part = move.to; !part.empty();) {
        part = part.parent_path();
        changed.insert(place / part);
      }
    }
    sync_path(place);
  }
  discard_workspace(folder);
  remove_written(place / kMovesFile);
  sync_path(place.parent_path());
}

std::unique_ptr<FileLock> lock_workspace(const fs::path& folder, const Source& source) {
  make_folder(folder);
  auto lock = std::make_unique<FileLock>(folder / kLockFile, O_WRONLY | O_CREAT);
  if (!lock->is_open()) {
    throw FileError(folder, "cannot write: " + std::generic_category().message(errno));
  }
  if (lock->take()) return lock;
  throw Error(source.given.string() + " is being imported by another splat; wait for it");
}

void require_ours(const fs::path& folder, std::initializer_list<fs::path> marks) {
  const auto has = [&](const fs::path& mark) { return is_present(folder / mark); };
  if (!fs::exists(folder) || std::ranges::any_of(marks, has) || fs::is_empty(folder)) return;
  throw Error(folder.string() + " is in the way, and splat did not make it; move it");
}

}  // namespace

Workspace::Workspace(const Source& source, fs::path place)
    : place_(std::move(place)), folder_(workspace_of(place_)), made_place_(!is_present(place_)) {
  if (is_named(place_)) {
    require_room(place_, source);
  } else {
    require_ours(place_, {kRecordFile, kEarlierFolder, kLogFile, partial_of(kMovesFile)});
  }
  require_ours(folder_, {kLockFile});
  lock_ = lock_workspace(folder_, source);
  const fs::path stamp = folder_ / fmt::format("v{}-{}", kRecordVersion, source.key);
  resumed_ = fs::exists(stamp);
  if (!resumed_) {
    clear_workspace(folder_);
    write_file(stamp, "");
  }
  if (source.photos.empty() || holds_photos(place_, source)) return;
  std::error_code error;
  remove_written(folder_ / kTrialLink);
  fs::create_symlink(kLockFile, folder_ / kTrialLink, error);
  remove_written(folder_ / kTrialLink);
  if (!error) return;
  if (!resumed_) discard();
  throw FileError(folder_, "cannot make a link: " + error.message());
}

void Workspace::commit(const Source& source, const Pictures& pictures,
                       const sfm::Reconstruction& model, const Record& record) const {
  const std::array<std::function<void()>, 4> writes{
      [&] { write_file(folder_ / "cameras.bin", encode_cameras(model)); },
      [&] { write_file(folder_ / "images.bin", encode_images(model, pictures.all)); },
      [&] { write_file(folder_ / "points3D.bin", encode_points(model)); },
      [&] { write_file(folder_ / kRecordFile, to_json(record)); }};
  parallel_each(writes.size(), [&](size_t i) { writes[i](); });
  const std::vector<Move> arriving = arrivals(pictures, folder_, record.solver);
  if (has_arrived(arriving, place_, record)) {
    write_file(place_ / kRecordFile, to_json(record));
    link_photos(source, {place_, record}, place_);
    discard();
    return;
  }
  const std::vector<unsigned> numbers = earlier_numbers(place_);
  const fs::path earlier =
      fs::path(kEarlierFolder) / std::to_string(numbers.empty() ? 1 : numbers.front() + 1);
  std::string list;
  const auto add = [&](const fs::path& from, const fs::path& to) {
    list += from.string() + '\0' + to.string() + '\0';
  };
  add(kRecordFile, earlier / kMovingRecord);
  for (const fs::path& name : departures(source, place_, mapped(arriving, &Move::to)))
    add(name, earlier / name);
  add(earlier / kMovingRecord, earlier / kRecordFile);
  for (const Move& move : arriving) add(move.from, move.to);
  add(fs::path("/") / kRecordFile, kRecordFile);

  make_folder(place_);
  write_file(place_ / kMovesFile, list);
  make_moves(source, place_);
}

void Workspace::discard() const {
  discard_workspace(folder_);
  if (made_place_) remove_if_empty(place_);
}

void finish_interrupted_commit(const Source& source, const fs::path& place) {
  if (!is_present(place / kMovesFile)) return;
  const auto lock = lock_workspace(workspace_of(place), source);
  if (is_present(place / kMovesFile)) make_moves(source, place);
}

}  // namespace splat::capture
