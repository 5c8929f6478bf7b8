// The import.json of a kept folder.
#pragma once

#include <string>
#include <vector>

#include "base/fs.h"

namespace splat::capture {

inline constexpr const char* kRecordFile = "import.json";

// In version 1, photos with a quarter turn were posed upright, and large ones reduced. From version
// 2 on, the model describes the files in `images` as they are stored.
inline constexpr int kRecordVersion = 2;

struct StageTime {
  std::string name;
  double seconds = 0;
  double cpu_seconds = 0;
};

struct Record {
  int version = kRecordVersion;
  std::string key;
  size_t frames = 0;  // Of a video, or the photos in a folder.
  size_t photos = 0;  // Given to COLMAP.
  size_t placed = 0;
  std::vector<StageTime> stages;
};

Record read_record(const fs::path& path);
std::string to_json(const Record& record);

}  // namespace splat::capture
