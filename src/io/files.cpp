#include "io/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, std::string_view verb, int code = errno) {
  throw FileError(path, fmt::format("cannot {}: {}", verb, std::generic_category().message(code)));
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(path, "read");

  // Asking for a byte more than the size finds the end in one pass. A pipe has no size.
  std::error_code no_size;
  const size_t size = fs::file_size(path, no_size);
  size_t wanted = no_size ? 65536 : size + 1;
  std::string bytes;
  size_t filled = 0;
  for (; filled == bytes.size() && filled < limit; wanted *= 2) {
    bytes.resize(std::min(wanted, limit));
    filled += std::fread(bytes.data() + filled, 1, bytes.size() - filled, file.get());
  }
  if (std::ferror(file.get()) != 0) fail(path, "read");
  bytes.resize(filled);
  return bytes;
}

std::string read_text(const fs::path& path) {
  std::string text = read_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw FileError(path, "is UTF-16 text; save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail(path, "make the folder", error.value());
}

FileWriter::FileWriter(fs::path path)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / ("." + path_.filename().string() + ".partial")) {
  // The rename would replace a device or a pipe instead of writing to it.
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw FileError(path_, "cannot write: it is not an ordinary file");
  }

  // The name is fixed so that the next writer clears up after one that was killed. The lock keeps
  // two live writers apart, on file systems that have locks.
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) fail(path_, "write");
  const bool busy = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (busy || ftruncate(descriptor_, 0) != 0) {
    const int code = busy ? EBUSY : errno;
    close(descriptor_);
    fail(path_, "write", code);
  }
}

FileWriter::~FileWriter() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (descriptor_ >= 0) close(descriptor_);
}

void FileWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(path_, "write");
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void FileWriter::commit() {
  // A network file system may report a full disk only on closing.
  if (close(std::exchange(descriptor_, -1)) != 0) fail(path_, "write");
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail(path_, "write");
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  FileWriter writer(path);
  writer.write(bytes);
  writer.commit();
}

}  // namespace splat
