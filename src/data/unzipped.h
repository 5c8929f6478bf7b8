#pragma once

#include <string>

#include "base/fs.h"
#include "base/temporary_folder.h"

namespace splat {

// A zip archive's files in a private temporary folder, which goes on destruction. Links become
// plain files. A name that leads outside, or expansion past the limits, is a FileError.
class Unzipped {
 public:
  explicit Unzipped(fs::path archive);

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  // The text with the archive's path in place of the folder's.
  [[nodiscard]] std::string renamed(std::string text) const;

 private:
  fs::path archive_;
  TemporaryFolder folder_;
};

// Whether an archive has a file of this name, in any folder.
bool zip_holds(const fs::path& archive, const char* name);

}  // namespace splat
