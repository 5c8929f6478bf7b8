// Whole-file reading, and writing that either replaces a file completely or leaves it as it was.
// Every failure is a FileError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace splat {

// The file's bytes, or only its first `limit`.
std::string read_file(const std::filesystem::path& path,
                      size_t limit = std::numeric_limits<size_t>::max());

// The file as UTF-8, without a byte-order mark.
std::string read_text(const std::filesystem::path& path);

// Makes a folder and its parents, unless they exist.
void make_folder(const std::filesystem::path& path);

// Writes under a temporary name, which commit() renames to `path`. Destroying an uncommitted
// writer removes the temporary file. Writes are not buffered, so pass large pieces.
class FileWriter {
 public:
  explicit FileWriter(std::filesystem::path path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view bytes);
  // The values as they lie in memory.
  template <class T>
  void write_values(std::span<T> values) {
    write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty once committed.
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace splat
