#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "base/errors.h"
#include "base/text_reader.h"

namespace splat {
namespace {

[[noreturn]] void fail(const fs::path& path, std::string_view verb, int code = errno) {
  throw file_error(path, "cannot {}: {}", verb, std::generic_category().message(code));
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// Waits until an open file or folder is on the disk itself, and gives 0 or an errno. A file system
// that cannot promise that is no failure.
int sync_to_disk(int descriptor) {
#ifdef __APPLE__
  // There, fsync stops at the drive's cache.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return 0;
#endif
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : errno;
}

// Sets aside the disk's blocks for a file's first `bytes`, unwritten. Gives 0 or an errno.
int allocate(int descriptor, size_t bytes) {
  const auto size = static_cast<off_t>(bytes);
#ifdef __APPLE__
  fstore_t store{F_ALLOCATEALL, F_PEOFPOSMODE, 0, size - lseek(descriptor, 0, SEEK_END), 0};
  const bool done = store.fst_length <= 0 || (fcntl(descriptor, F_PREALLOCATE, &store) == 0 &&
                                              ftruncate(descriptor, size) == 0);
  return done ? 0 : errno;
#else
  return fallocate(descriptor, 0, 0, size) == 0 ? 0 : errno;
#endif
}

// The name is fixed, so that the next writer clears up after one that was killed. The lock keeps
// two live writers apart, on file systems that have locks.
int open_partial(const fs::path& path) {
  const fs::path name = partial_of(path);
  const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor < 0) fail(path, "write");
  const bool locked_out = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Another writer may have finished with this very file between the opening and the locking.
  struct stat opened{};
  struct stat named{};
  if (locked_out || fstat(descriptor, &opened) != 0 || stat(name.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    close(descriptor);
    fail(path, "write", EBUSY);
  }
  return descriptor;
}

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

std::string read_text(const fs::path& path, size_t limit) {
  std::error_code no_size;
  const bool too_large = fs::file_size(path, no_size) > limit && !no_size;
  std::string text = too_large ? "" : read_file(path, limit + 1);
  if (too_large || text.size() > limit) {
    throw file_error(path, "is over the limit of {} MiB for such a file; is it the right one?",
                     limit >> 20);
  }
  text.erase(0, text.size() - utf8_text(path, text).size());
  return text;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) return;
  if (path.has_relative_path() && path.has_parent_path()) make_folder(path.parent_path());
  if (fs::create_directory(path, error)) sync_path(folder_of(path));
  if (error) fail(path, "make the folder", error.value());
}

void sync_path(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // A folder may take files and yet not let itself be read.
  if (descriptor < 0 && errno == EACCES) return;
  if (descriptor < 0) fail(path, "write");
  const int code = sync_to_disk(descriptor);
  close(descriptor);
  if (code != 0) fail(path, "write", code);
}

void sync_tree(const fs::path& path) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (!entry.is_symlink() && (entry.is_regular_file() || entry.is_directory())) sync_path(entry);
  }
  sync_path(path);
}

fs::path partial_of(const fs::path& path) {
  return path.parent_path() / ("." + path.filename().string() + ".partial");
}

std::string final_name(const fs::path& path) {
  const bool is_temporary = path.extension() == ".partial" && path.stem().string().starts_with('.');
  return is_temporary ? path.stem().string().substr(1) : path.filename().string();
}

FileWriter::FileWriter(fs::path path) : path_(std::move(path)) {
  // The rename would replace a device or a pipe instead of writing to it.
  std::error_code absent;
  const fs::file_status status = fs::status(path_, absent);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    throw FileError(path_, "cannot write: it is not an ordinary file");
  }
  temporary_.emplace([this] {
    descriptor_ = open_partial(path_);
    return partial_of(path_);
  });
}

FileWriter::~FileWriter() {
  temporary_.reset();
  close(descriptor_);
}

void FileWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(path_, "write");
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void FileWriter::write_by_name(const std::function<void(const fs::path&)>& fill) {
  fill(temporary_->path());
  lseek(descriptor_, 0, SEEK_END);
}

void FileWriter::commit() {
  // Only now, so that room that was set aside is never given back before it is used.
  if (ftruncate(descriptor_, lseek(descriptor_, 0, SEEK_CUR)) != 0) fail(path_, "write");
  // Otherwise the name may reach the disk before the bytes. A full disk may also show only here.
  if (const int code = sync_to_disk(descriptor_)) fail(path_, "write", code);
  if (const int code = temporary_->keep_as(path_)) fail(path_, "write", code);
  sync_path(folder_of(path_));
}

void write_file(const fs::path& path, std::string_view bytes) {
  FileWriter writer(path);
  writer.write(bytes);
  writer.commit();
}

bool reserve_file(const fs::path& path, size_t bytes) {
  const int descriptor = open_partial(path);
  const auto held = static_cast<size_t>(lseek(descriptor, 0, SEEK_END));
  std::error_code unknown;
  const fs::space_info space = fs::space(folder_of(path), unknown);
  // Asking for more than there is would fill the disk for a moment, under other programs too.
  const bool may_fit = unknown || space.capacity == 0 || space.available + held >= bytes;
  const int code = may_fit ? allocate(descriptor, bytes) : ENOSPC;
  close(descriptor);
  return code != ENOSPC && code != EDQUOT;
}

}  // namespace splat
