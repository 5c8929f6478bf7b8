// For the readers that take a path. Any input must give a result or an Error.
#pragma once

#include <unistd.h>

#include <fstream>

#include "base/files.h"
#include "splat/error.h"

namespace splat::fuzz {

class Folder {
 public:
  Folder() { make_folder(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path put(const std::string& name, std::string_view bytes) const {
    make_folder((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << bytes;
    return path / name;
  }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("splat-fuzz-" + std::to_string(getpid()));
};

// Calls `read` with an empty folder.
template <class Read>
int survive(const Read& read) {
  constexpr int kKeepInput = 0;
  const Folder folder;
  try {
    read(folder);
  } catch (const Error&) {
    return kKeepInput;
  }
  return kKeepInput;
}

}  // namespace splat::fuzz
