#include "base/files.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "base/mapped_file.h"
#include "testing/files.h"

namespace splat {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

auto file_count(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

// Makes writes fail part of the way, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST(Files, ReadsBytesTextAndPrefixes) {
  const ScratchFolder folder;
  const std::string bytes("\xef\xbb\xbfx\0y", 6);
  write_file(folder / "a", bytes);
  EXPECT_EQ(read_file(folder / "a"), bytes);
  EXPECT_EQ(read_file(folder / "a", 2), bytes.substr(0, 2));
  EXPECT_EQ(read_text(folder / "a"), bytes.substr(3));
  write_file(folder / "a", "");
  EXPECT_EQ(read_file(folder / "a"), "");
}

TEST(Files, NamesTheFileAndTheCause) {
  const ScratchFolder folder;
  EXPECT_THAT(error_of([&] { read_file(folder / "a"); }), HasSubstr("/a: cannot read: No such"));
  EXPECT_THAT(error_of([&] { read_file(folder.path()); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of([&] { write_file(folder / "b/c", ""); }), HasSubstr("/c: cannot write: No"));
  write_file(folder / "wide", "\xff\xfex");
  EXPECT_THAT(error_of([&] { read_text(folder / "wide"); }), HasSubstr("UTF-16"));
}

TEST(Files, FailedWriteKeepsTheOldFileAndLeavesNothing) {
  const ScratchFolder folder;
  write_file(folder / "a", "old");
  const std::string message = error_of([&] {
    const FileSizeLimit limit(100);
    write_file(folder / "a", std::string(1000, 'x'));
  });
  EXPECT_THAT(message, HasSubstr("/a: cannot write: File too large"));
  EXPECT_EQ(read_file(folder / "a"), "old");
  EXPECT_EQ(file_count(folder.path()), 1);
}

TEST(Files, SecondWriterDoesNotDisturbTheFirst) {
  const ScratchFolder folder;
  FileWriter first(folder / "a");
  first.write("first");
  EXPECT_THAT(error_of([&] { write_file(folder / "a", "second"); }), HasSubstr("busy"));
  EXPECT_FALSE(fs::exists(folder / "a"));
  first.commit();
  EXPECT_EQ(read_file(folder / "a"), "first");
}

TEST(Files, ClearsUpAfterAKilledWriter) {
  const ScratchFolder folder;
  write_file(folder / ".a.partial", "a long leftover");
  write_file(folder / "a", "new");
  EXPECT_EQ(read_file(folder / "a"), "new");
  EXPECT_EQ(file_count(folder.path()), 1);
}

TEST(Files, NeverReplacesAPipe) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "a").c_str(), 0600), 0);
  EXPECT_THAT(error_of([&] { write_file(folder / "a", ""); }), HasSubstr("not an ordinary file"));
  EXPECT_TRUE(fs::is_fifo(folder / "a"));
}

TEST(MappedFile, ReleasedBytesReadAsBefore) {
  const TemporaryFolder folder;
  const std::string text(20'000, 'a');
  for (const size_t size : {text.size(), size_t{128} << 20}) {
    write_file(folder / "file", text);
    fs::resize_file(folder / "file", size);
    const MappedFile file(folder / "file");
    file.release(file.bytes().substr(1, text.size() - 1));
    file.release(text);
    EXPECT_EQ(file.bytes().substr(0, text.size()), text);
    EXPECT_EQ(text.find_first_not_of('a'), std::string::npos);
  }
}

}  // namespace
}  // namespace splat
