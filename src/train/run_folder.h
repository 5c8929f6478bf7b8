#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace splat {

inline constexpr std::string_view kModelFile = "splats.ply";
inline constexpr std::string_view kConfigFile = "config.toml";
inline constexpr std::string_view kMetricsFile = "metrics.json";
inline constexpr std::string_view kCheckpointFile = "checkpoint.bin";
inline constexpr std::string_view kLogFile = "log.csv";
inline constexpr std::string_view kChartFile = "chart.svg";
inline constexpr std::string_view kPreviewFile = "preview.png";

// runs/<the dataset's name>, with the first number that makes it new.
std::filesystem::path fresh_run_path(const std::filesystem::path& data);

// One process's hold on a run folder. If a new run ends with nothing but its config.toml, the
// folder is left as it was found, so that the same command can be tried again.
class RunFolder {
 public:
  // Throws UsageError if another process holds it, or if it has files and `resume` is false.
  RunFolder(std::filesystem::path path, bool resume);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }
  [[nodiscard]] bool has(std::string_view name) const;
  // Throws FileError unless the disk has room for a model of this size.
  void require_room(size_t splats, int sh_degree) const;

 private:
  std::filesystem::path path_;
  bool resumed_;
  std::vector<std::filesystem::path> made_;  // Innermost first.
  int lock_ = -1;
};

}  // namespace splat
