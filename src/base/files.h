// Whole-file reading, and writing that either replaces a file completely or leaves it as it was,
// even through a power cut. Every failure is a FileError.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/fs.h"
#include "base/scratch.h"

namespace splat {

// The file's bytes, or only its first `limit`.
std::string read_file(const fs::path& path, size_t limit = std::numeric_limits<size_t>::max());

// The file as UTF-8, without a byte-order mark. One over `limit` bytes is refused unread.
std::string read_text(const fs::path& path, size_t limit = size_t{128} << 20);

// Makes a folder and its parents, unless they exist.
void make_folder(const fs::path& path);

// Waits until a file, or the list of a folder's names, is on the disk itself.
void sync_path(const fs::path& path);
// The same for a folder and all below it. Links are not followed.
void sync_tree(const fs::path& path);

// The temporary name under which `path` is written.
fs::path partial_of(const fs::path& path);
// The name that such a file stands for, or else its own.
std::string final_name(const fs::path& path);

// Writes under a temporary name, which commit() renames to `path`. Destroying an uncommitted
// writer removes the temporary file. Writes are not buffered, so pass large pieces.
class FileWriter {
 public:
  explicit FileWriter(fs::path path);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view bytes);
  // The values as they lie in memory.
  template <class T>
  void write_values(std::span<T> values) {
    write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  // Has `fill` write the whole file, by the name that it is given.
  void write_by_name(const std::function<void(const fs::path&)>& fill);
  void commit();

 private:
  fs::path path_;
  int descriptor_ = -1;
  std::optional<Scratch> temporary_;
};

void write_file(const fs::path& path, std::string_view bytes);

// Sets aside room that the next FileWriter of `path` fills, in its temporary file. False if the
// disk has none. On a file system that cannot set room aside, this only looks at what is free.
bool reserve_file(const fs::path& path, size_t bytes);

}  // namespace splat
