// Where poses are found, and how they then take the place of earlier ones.
#pragma once

#include <memory>

#include "base/file_lock.h"
#include "base/fs.h"
#include "sfm/import/pictures.h"

namespace splat::capture {

// A locked folder beside the place where the result will be kept, or hidden in a place that the
// user named. It outlives an interruption.
class Workspace {
 public:
  Workspace(const Source& source, fs::path place);

  [[nodiscard]] const fs::path& place() const { return place_; }
  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] bool is_resumed() const { return resumed_; }

  // Moves the poses that are in the place to its next earlier/N, and these into it.
  void commit(const Source& source, const Pictures& pictures, const sfm::Reconstruction& model,
              const Record& record) const;

  // Deletes what splat wrote, and the folder if nothing else is in it.
  void discard() const;

 private:
  fs::path place_;
  fs::path folder_;
  std::unique_ptr<FileLock> lock_;
  bool resumed_ = false;
  bool made_place_ = false;
};

// Does the rest of a commit() that was cut short, if there was one.
void finish_interrupted_commit(const Source& source, const fs::path& place);

}  // namespace splat::capture
