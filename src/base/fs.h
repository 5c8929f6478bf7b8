#pragma once

#include <filesystem>

namespace splat {

namespace fs = std::filesystem;

// These do not throw: what cannot be looked at is not there.
inline bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}
inline bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}
inline bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

}  // namespace splat
