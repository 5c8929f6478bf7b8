#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/fs.h"
#include "splat/error.h"

namespace splat {

static_assert(std::endian::native == std::endian::little, "Binary files are read as they lie.");

// Walks through a binary file's bytes, which it does not own. Passing their end is a FileError.
class ByteReader {
 public:
  ByteReader(fs::path path, std::string_view bytes)
      : path_(std::move(path)), size_(bytes.size()), rest_(bytes) {}

  // Checks a count from the file, so that it is safe to allocate for.
  void require(uint64_t count, size_t bytes_each) const {
    if (bytes_each == 0 || count <= rest_.size() / bytes_each) return;
    const double needed = static_cast<double>(size_ - rest_.size()) +
                          static_cast<double>(count) * static_cast<double>(bytes_each);
    fail(fmt::format("is cut short or damaged: it has {} bytes but needs at least {:.0f}", size_,
                     needed));
  }

  std::string_view take(uint64_t count, size_t bytes_each = 1) {
    require(count, bytes_each);
    const std::string_view taken = rest_.substr(0, count * bytes_each);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T read() {
    T value{};
    const std::string_view bytes = take(sizeof(T));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  // Text that ends in a zero byte.
  std::string_view read_string() {
    const std::string_view text = take(rest_.substr(0, rest_.find('\0')).size());
    take(1);
    return text;
  }

  void expect_end() const {
    if (!rest_.empty()) fail(fmt::format("is damaged: {} bytes follow its end", rest_.size()));
  }

  [[noreturn]] void fail(const std::string& cause) const { throw FileError(path_, cause); }

 private:
  fs::path path_;
  size_t size_;
  std::string_view rest_;
};

}  // namespace splat
