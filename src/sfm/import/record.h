// The import.json of a kept folder.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fs.h"

namespace splat::capture {

inline constexpr const char* kRecordFile = "import.json";

// In version 1, photos with a quarter turn were posed upright, and large ones reduced. From version
// 2 on, the model describes the files in `images` as they are stored. Version 3 names its solver,
// and has another key for a folder.
inline constexpr int kRecordVersion = 3;

struct StageTime {
  std::string name;
  double seconds = 0;
  double cpu_seconds = 0;
};

enum class Solver : uint8_t { splat, colmap };

constexpr const char* solver_name(Solver solver) {
  return solver == Solver::splat ? "splat" : "colmap";
}

struct Record {
  int version = kRecordVersion;
  std::string key;
  size_t frames = 0;  // Of the videos, and the photos.
  size_t photos = 0;  // Given to the solver.
  size_t placed = 0;
  std::vector<StageTime> stages;
  // Older records have none of the rest.
  Solver solver = Solver::colmap;
  std::string device;  // "cpu" or "cuda".
  uint64_t seed = 0;
  size_t points = 0;
  std::optional<double> reprojection_error;  // The mean, in the stored pictures' pixels.
  std::vector<std::string> lost;             // The names of those with no pose.

  // What a run knows its poses by, as each solver's lie in a frame of their own.
  [[nodiscard]] std::string id() const { return solver == Solver::colmap ? key : key + "-splat"; }
};

Record read_record(const fs::path& path);
std::string to_json(const Record& record);

}  // namespace splat::capture
