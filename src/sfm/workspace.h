// Where poses are found, and how they then take the place of earlier ones.
#pragma once

#include <memory>

#include "base/file_lock.h"
#include "sfm/pictures.h"

namespace splat::capture {

// A locked folder beside the place where the result will be kept. It outlives an interruption.
class Workspace {
 public:
  Workspace(const Source& source, std::filesystem::path place);

  [[nodiscard]] const std::filesystem::path& place() const { return place_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] bool is_resumed() const { return resumed_; }

  // Moves the poses that are in the place to its next earlier/N, and these into it.
  void commit(const Source& source, const Pictures& pictures, const std::filesystem::path& model,
              const Record& record) const;

  // Deletes what splat wrote, and the folder if nothing else is in it.
  void discard() const;

 private:
  std::filesystem::path place_;
  std::filesystem::path folder_;
  std::unique_ptr<FileLock> lock_;
  bool resumed_ = false;
};

// Does the rest of a commit() that was cut short, if there was one.
void finish_interrupted_commit(const Source& source, const std::filesystem::path& place);

}  // namespace splat::capture
