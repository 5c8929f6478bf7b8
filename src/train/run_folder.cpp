#include "train/run_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "capture/source.h"
#include "io/files.h"
#include "io/text_reader.h"
#include "math/sh.h"
#include "splat/error.h"

namespace splat {

namespace fs = std::filesystem;

fs::path fresh_run_path(const fs::path& data) {
  fs::path source = fs::weakly_canonical(fs::absolute(data));
  if (capture::has_video_extension(source) || lower_extension(source) == ".zip") {
    source.replace_extension();
  } else if (fs::is_regular_file(source) || !source.has_filename()) {
    source = source.parent_path();
  }
  const std::string name = source.has_filename() ? source.filename().string() : "scene";
  fs::path path = fs::path("runs") / name;
  for (int number = 2; fs::exists(path); ++number) {
    path.replace_filename(fmt::format("{}-{}", name, number));
  }
  return path;
}

RunFolder::RunFolder(fs::path path, bool resume) : path_(std::move(path)), resumed_(resume) {
  if (resume && !has(kConfigFile) && !has(kCheckpointFile)) {
    throw UsageError(path_.string() + ": there is no run here to resume");
  }
  for (fs::path part = path_; !part.empty() && !fs::exists(fs::symlink_status(part));
       part = part.parent_path()) {
    made_.push_back(part);
  }
  if (!resume && fs::exists(path_) && !(fs::is_directory(path_) && fs::is_empty(path_))) {
    const bool unfinished = has(kConfigFile) && !has(kMetricsFile);
    throw UsageError(fmt::format("{} already exists; {}choose another -o, or delete it",
                                 path_.string(), unfinished ? "carry on with --resume, " : ""));
  }
  make_folder(path_);
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // Some network file systems cannot lock at all, which is no reason not to train.
  if (lock_ >= 0 && flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw UsageError(path_.string() + " is in use by another splat train");
  }
  // A process that was killed while writing a checkpoint leaves a large temporary file.
  std::error_code ignored;
  fs::remove(path_ / fmt::format(".{}.partial", kCheckpointFile), ignored);
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  if (!resumed_ && !has(kModelFile) && !has(kCheckpointFile)) {
    for (const auto name : {kConfigFile, kLogFile, kChartFile, kPreviewFile}) {
      fs::remove(path_ / name, ignored);
    }
    for (const fs::path& folder : made_) rmdir(folder.c_str());
  }
  if (lock_ >= 0) close(lock_);
}

bool RunFolder::has(std::string_view name) const {
  std::error_code ignored;
  return fs::exists(path_ / name, ignored);
}

void RunFolder::require_room(size_t splats, int sh_degree) const {
  constexpr size_t kOtherFloats = 14;  // Position, normal, opacity, size and rotation.
  const size_t needed = splats * sizeof(float) * (kOtherFloats + size_t{3} * sh_count(sh_degree));
  std::error_code unknown;
  const fs::space_info space = fs::space(path_, unknown);
  if (unknown || space.capacity == 0 || space.available >= needed) return;
  throw FileError(path_,
                  fmt::format("the disk has {:.1f} MB free, but a model of {} splats takes "
                              "{:.1f} MB; make space, choose another -o or lower --max-splats",
                              static_cast<double>(space.available) / 1e6, splats,
                              static_cast<double>(needed) / 1e6));
}

}  // namespace splat
