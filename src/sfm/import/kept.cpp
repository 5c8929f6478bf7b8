// Finds the poses that are kept for a source.

#include <algorithm>

#include "base/errors.h"
#include "base/system.h"
#include "data/file_finder.h"
#include "sfm/import/kept_folder.h"
#include "sfm/import/key.h"
#include "sfm/import/links.h"
#include "sfm/import/source.h"
#include "sfm/import/workspace.h"

namespace splat::capture {
namespace {

// In the cache each key has a place of its own, which leads back to its source.
std::vector<fs::path> places_of_any_key(const Source& source) {
  std::vector<fs::path> places = places_for(source);
  std::error_code absent;
  if (places.size() > 1) {
    for (const fs::path& other : list_folder(places.back().parent_path())) {
      if (other != places[1] && other.extension() == ".poses" &&
          (fs::equivalent(other / kSourceLink, source.path, absent) ||
           fs::equivalent(other / "images", source.photo_folder, absent))) {
        places.push_back(other);
      }
    }
  }
  for (const fs::path& place : places) finish_interrupted_commit(source, place);
  std::ranges::stable_sort(places, std::greater{}, [&](const fs::path& place) {
    return fs::last_write_time(place / kRecordFile, absent);
  });
  return places;
}

bool has_older_import(const fs::path& cache) {
  return std::ranges::any_of(list_folder(cache), [](const fs::path& place) {
    try {
      return is_present(place / kRecordFile) && read_record(place / kRecordFile).version < 3;
    } catch (const FileError&) {
      return false;  // It may be any input's, and is reported when that is used.
    }
  });
}

// Newest first.
std::vector<fs::path> imports_in(const fs::path& place) {
  std::vector<fs::path> folders{place};
  for (const unsigned number : earlier_numbers(place)) {
    folders.push_back(place / kEarlierFolder / std::to_string(number));
  }
  std::erase_if(folders, [](const fs::path& folder) { return !is_present(folder / kRecordFile); });
  return folders;
}

}  // namespace

std::vector<fs::path> places_for(const Source& source) {
  std::vector<fs::path> places{source.path.string() + ".poses"};
  if (const auto cache = platform::cache_folder()) {
    places.push_back(*cache / "splat" / (source.key + ".poses"));
  }
  return places;
}

std::vector<Kept> all_kept(const Source& source) {
  std::vector<Kept> all;
  for (const fs::path& place : places_of_any_key(source)) {
    for (const fs::path& folder : imports_in(place)) {
      all.push_back({folder, read_record(folder / kRecordFile)});
      link_photos(source, all.back(), place);
    }
  }
  return all;
}

std::optional<Kept> find_kept(const Source& source, std::optional<Solver> solver) {
  std::string older_key;
  const auto key_in = [&](int version) {
    if (version >= 3) return source.key;
    return older_key.empty() ? older_key = older_key_of(source) : older_key;
  };
  std::vector<fs::path> places = places_for(source);
  // The cache names its places by key.
  if (places.size() > 1 && has_older_import(places[1].parent_path())) {
    places.push_back(places[1].parent_path() / (key_in(2) + ".poses"));
  }
  for (const fs::path& place : places) {
    finish_interrupted_commit(source, place);
    for (const fs::path& folder : imports_in(place)) {
      Kept kept{folder, read_record(folder / kRecordFile)};
      if (solver && kept.record.solver != solver) continue;
      if (kept.record.key != key_in(kept.record.version)) continue;
      link_photos(source, kept, place);
      return kept;
    }
  }
  return std::nullopt;
}

fs::path posed(const fs::path& data, std::optional<Solver> solver) {
  const std::optional<Source> source = find_source(data);
  if (!source) return data;
  if (const std::optional<Kept> kept = find_kept(*source, solver)) return kept->folder;
  // Poses found afresh would lie in another frame, and fit no model that exists.
  const fs::path beside = places_for(*source).front();
  if (fs::exists(beside / kRecordFile)) {
    throw file_error(data,
                     "has changed since its poses were found; give {} to use those "
                     "poses, or start a new `splat train` to find them again",
                     beside.string());
  }
  throw FileError(data, "has no camera poses yet; `splat train` finds them and keeps them");
}

}  // namespace splat::capture
