#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_lock.h"
#include "base/fs.h"
#include "base/scratch.h"

namespace splat {

inline constexpr std::string_view kModelFile = "splats.ply";
inline constexpr std::string_view kUnfinishedFile = "unfinished.ply";
inline constexpr std::string_view kConfigFile = "config.toml";
inline constexpr std::string_view kPhotosFile = "photos.json";
inline constexpr std::string_view kJobFile = "job.json";
inline constexpr std::string_view kMetricsFile = "metrics.json";
inline constexpr std::string_view kCheckpointFile = "checkpoint.bin";
inline constexpr std::string_view kEditsFile = "edits.json";
inline constexpr std::string_view kLogFile = "log.csv";
inline constexpr std::string_view kChartFile = "chart.svg";
inline constexpr std::string_view kPreviewFile = "preview.png";
inline constexpr std::string_view kBlocksFolder = "blocks";
inline constexpr std::string_view kPlanFile = "plan.json";  // In that folder.

// What the splats take in a model's file, without its header.
size_t model_bytes(size_t splats, int sh_degree);

// What a run on that video, zip, file of poses or folder is called by default.
std::string run_name(const fs::path& data);

// Of the latest checkpoint, or of one that the user saved.
bool is_checkpoint_name(std::string_view name);

// The files of a run that cannot be made again without training.
std::vector<fs::path> files_of_run(const fs::path& folder);

// The model of a run or, if it is unfinished, what stands for that. Empty if there is none.
fs::path model_in(const fs::path& folder);

// One process's hold on a run folder. If a new run ends before `keep`, the folder is left as it was
// found, so that the same command can be tried again.
class RunFolder {
 public:
  enum class Opening : uint8_t {
    fresh,   // The path must be new or empty.
    resume,  // It must hold a run.
    named,   // It gets a number, if need be, that makes it new.
  };

  // Throws UsageError if the folder is not as it must be, or another process holds it.
  RunFolder(fs::path path, Opening opening);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path operator/(std::string_view name) const { return path_ / name; }
  [[nodiscard]] bool has(std::string_view name) const;
  void keep() { kept_ = true; }

  // Sets aside the disk space that ending the run takes, so that nothing else can use it up. Throws
  // FileError if there is too little. Calling it again for more splats sets aside more.
  void reserve(size_t splats, int sh_degree, size_t refined_views);
  void release_reserve() { reserved_.clear(); }

 private:
  void make_named();
  void check(Opening opening) const;

  fs::path path_;
  bool kept_;
  std::vector<fs::path> made_;  // Innermost first.
  std::map<std::string_view, Scratch> reserved_;
  std::optional<FileLock> lock_;
};

}  // namespace splat
