// For tests only.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/files.h"
#include "base/temporary_folder.h"
#include "splat/error.h"

namespace splat {

using ScratchFolder = TemporaryFolder;

// A path among the real scenes and reference results, which are not part of the project.
inline std::filesystem::path shared_path(const std::filesystem::path& name) {
  const char* root = std::getenv("SPLAT_SHARED");
  return (root != nullptr ? root : "../shared") / name;
}

// The message of the Error that `action` throws, or "no error".
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// Cuts a file short at every length, expecting `read` to refuse each by name, and then restores it.
template <class Read>
void expect_every_cut_refused(const std::filesystem::path& path, const Read& read) {
  const std::string bytes = read_file(path);
  for (size_t size = bytes.size(); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    ASSERT_THAT(error_of(read), testing::StartsWith(path.string() + ": ")) << size << " bytes";
  }
  write_file(path, bytes);
}

}  // namespace splat

#define SKIP_WITHOUT(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << (path) << " is absent; set SPLAT_SHARED"
