// gzip, Zstandard and zip, in memory. `path` names the file in errors.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/fs.h"

struct zip;

namespace splat {

// One gzip member, compressed on the worker threads. Tuned for quantised noise, not for text.
std::string gzip(std::string_view bytes, std::string_view comment = {});
// The comment in the header that gzip() wrote, or nothing.
std::string_view gzip_comment(std::string_view bytes);

// The content of a gzip stream, or only its first `limit` bytes. Memory grows with the data that
// turns out to be there, as it does in unzstd(). An error states the `expected` size of the
// content.
std::string gunzip(const fs::path& path, std::string_view bytes, size_t expected, size_t limit);

std::string zstd(std::string_view bytes);
// The content must have exactly `size` bytes.
std::string unzstd(const fs::path& path, std::string_view bytes, size_t size);

struct ZipEntry {
  std::string name;
  std::string bytes;
};

// Stores the entries uncompressed and with a fixed date.
std::string make_zip(std::span<const ZipEntry> entries);

// An archive in bytes that it does not own. Nothing is extracted, so its names are never paths.
class ZipReader {
 public:
  // An entry may be this many times its stored size, plus kFreeBytes.
  static constexpr size_t kMaxExpansion = 20;
  static constexpr size_t kFreeBytes = 4 << 20;

  ZipReader(fs::path path, std::string_view bytes);

  // The full name of the entry that read() would give.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  // The entry of this name, in any folder and letter case.
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  fs::path path_;
  size_t size_;
  std::shared_ptr<zip> archive_;
};

}  // namespace splat
