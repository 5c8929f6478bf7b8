#include "sfm/import/not_photos.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/text_reader.h"
#include "data/masks.h"
#include "formats/images/codecs.h"
#include "formats/images/image_io.h"
#include "splat/error.h"

namespace splat::capture {
namespace {

// Empty if it cannot be read.
std::string start_of_file(const fs::path& path, size_t count) {
  try {
    return is_file(path) ? read_file(path, count) : "";
  } catch (const FileError&) {
    return "";
  }
}

// Release 0.1.0 left no mark, but its PNGs are odd: pixels straight after the header, in libpng's
// small chunks and at the quickest compression, with even the first row filtered by the one above.
bool is_png_of_0_1(const fs::path& path) {
  constexpr size_t kChunk = 33;  // The one after the header: a big-endian length, a name, its data.
  constexpr size_t kData = kChunk + 8;
  constexpr int kLibpngChunkBytes = 8192;
  constexpr Bytef kUpFilter = 2;
  const std::string start = start_of_file(path, 1024);
  if (start.size() < kData + 2 || !start.starts_with("\x89PNG")) return false;
  const auto* bytes = reinterpret_cast<const Bytef*>(start.data());
  const uint32_t length = big_endian(start.substr(kChunk, 4));
  const bool is_quickest = bytes[kData + 1] >> 6 == 0;
  if (start.substr(kChunk + 4, 4) != "IDAT" || length > kLibpngChunkBytes || !is_quickest)
    return false;
  Bytef filter = 0;
  uLongf room = 1;
  uncompress(&filter, &room, bytes + kData, start.size() - kData);  // Fails once that is full.
  return filter == kUpFilter;
}

}  // namespace

bool is_derived(const fs::path& folder) {
  const std::string name = lower_name(folder);
  return is_mask_folder(folder) || name == "runs" || name.starts_with("images_") ||
         name.starts_with("masks_") || name.ends_with(".poses") || name.ends_with(".poses.partial");
}

bool holds_run(const fs::path& folder) {
  // A run starts with these. Files of the same names come with other people's photos.
  const auto has_record = [&](const char* name, const char* key) {
    const std::string start = start_of_file(folder / name, 8192);
    return start.starts_with("{\n  \"version\":") && start.find(key) != std::string::npos;
  };
  if (has_record("job.json", "\n  \"exports\":") ||
      has_record("photos.json", "\n  \"data_from_run\":"))
    return true;
  // One of these alone may be the user's.
  constexpr std::array kFiles{"config.toml", "metrics.json",   "log.csv",       "chart.svg",
                              "splats.ply",  "unfinished.ply", "checkpoint.bin"};
  const auto has = [&](const char* name) { return is_there(folder / name); };
  return std::ranges::count_if(kFiles, has) >= 2;
}

bool is_drawn_by_splat(const fs::path& picture) {
  return is_render(picture) || is_png_of_0_1(picture);
}

// Cameras do not use x264, and editors do not pair this quality with sRGB's curve.
bool is_filmed_by_splat(const fs::path& video) {
  constexpr std::string_view kColours{"colrnclx\0\1\0\15\0\1", 14};
  constexpr size_t kPastTheIndex = 256 << 10;
  const std::string start = start_of_file(video, kPastTheIndex);
  return start.find(kColours) != std::string::npos && start.find(" crf=17.0 ") != std::string::npos;
}

bool is_live_photo(const fs::path& video, const std::vector<fs::path>& neighbours) {
  constexpr size_t kLargest = 20 << 20;
  const std::string stem = video.parent_path() / video.stem().concat(".");
  return fs::file_size(video) < kLargest && std::ranges::any_of(
                                                neighbours,
                                                [&](const fs::path& path) {
                                                  return path.native().starts_with(stem) &&
                                                         has_photo_extension(path);
                                                });
}

}  // namespace splat::capture
