#include "sfm/import/kept_folder.h"

#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "sfm/import/pictures.h"

namespace splat::capture {

bool is_present(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

bool is_real_folder(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(fs::symlink_status(path, absent));
}

void remove_if_empty(const fs::path& folder) { rmdir(folder.c_str()); }

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!is_real_folder(folder)) return files;
  for (const fs::path& path :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (!is_real_folder(path)) files.push_back(path.lexically_relative(folder));
  }
  return files;
}

void remove_written(const fs::path& path) {
  unlink(path.c_str());
  unlink(partial_of(path).c_str());
}

void remove_pictures(const fs::path& folder) {
  for (const fs::path& path : list_folder(folder)) {
    if (picture_number(final_name(path))) remove_written(path);
  }
  remove_if_empty(folder);
}

bool holds_photos(const fs::path& place, const Source& source) {
  std::error_code absent;
  return is_named(place) && fs::equivalent(place / "images", source.photo_folder, absent);
}

std::vector<unsigned> earlier_numbers(const fs::path& place) {
  std::vector<unsigned> numbers;
  for (const fs::path& path : list_folder(place / kEarlierFolder)) {
    if (const auto number = parse_number<unsigned>(lower_name(path))) numbers.push_back(*number);
  }
  std::ranges::sort(numbers, std::greater{});
  return numbers;
}

}  // namespace splat::capture
