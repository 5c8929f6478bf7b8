#include "base/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "splat/error.h"

namespace splat {
namespace {

// The outer folder is locked for as long as its process lives, and only then gets the inner one.
constexpr const char* kOuterPrefix = "splat-scratch-";
constexpr const char* kInnerName = "splat-files";

int open_outer(const fs::path& path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void clear_orphans(const fs::path& parent) {
  std::error_code error;
  for (fs::directory_iterator at(parent, error), end; at != end; at.increment(error)) {
    const fs::path& path = at->path();
    if (!path.filename().native().starts_with(kOuterPrefix)) continue;
    const int folder = open_outer(path);
    if (folder < 0) continue;
    struct stat status{};
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        faccessat(folder, kInnerName, F_OK, 0) == 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(path, error);
    }
    close(folder);
  }
}

}  // namespace

fs::path make_private_folder(const char* prefix) {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string name = fs::weakly_canonical(parent, error) / (std::string(prefix) + "XXXXXX");
  if (parent.empty() || error || mkdtemp(name.data()) == nullptr) {
    throw Error("cannot make a temporary folder; set TMPDIR to a folder that can be written");
  }
  return name;
}

TemporaryFolder::TemporaryFolder() {
  outer_.emplace([this] {
    const fs::path outer = make_private_folder(kOuterPrefix);
    lock_ = open_outer(outer);
    flock(lock_, LOCK_EX);
    path_ = outer / kInnerName;
    mkdir(path_.c_str(), 0700);  // If this fails, so does the first write, with the cause.
    return outer;
  });
  clear_orphans(outer_->path().parent_path());
}

TemporaryFolder::~TemporaryFolder() {
  outer_.reset();
  close(lock_);
}

}  // namespace splat
