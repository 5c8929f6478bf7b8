#include "data/unzipped.h"

#include <zip.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <set>
#include <vector>

#include "base/byte_reader.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "data/file_finder.h"
#include "data/limits.h"

namespace splat {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

struct Member {
  zip_uint64_t index, size;
  fs::path name;
};

void check_count(const fs::path& path, uint64_t count) {
  if (count > kMaxZipEntries) {
    throw file_error(path, "holds over {} files", kMaxZipEntries);
  }
}

// libzip loads the whole list of files as it opens an archive, so look first at the Zip64 record
// that an archive of many files ends with, unless it has a comment.
void check_stated_count(const fs::path& path) {
  constexpr int kRecordFromEnd = 98;
  std::string tail(kRecordFromEnd, 0);
  std::ifstream(path, std::ios::binary)
      .seekg(-kRecordFromEnd, std::ios::end)
      .read(tail.data(), kRecordFromEnd);
  ByteReader record(path, tail);
  if (record.take(32).starts_with("PK\x06\x06")) check_count(path, record.read<uint64_t>());
}

Archive open_archive(const fs::path& path) {
  check_stated_count(path);
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) throw FileError(path, "is not a zip archive, or is cut short or damaged");
  return archive;
}

// Checks the whole archive before anything is written.
std::vector<Member> list_members(const fs::path& path, zip_t* archive) {
  const zip_int64_t count = zip_get_num_entries(archive, 0);
  check_count(path, count);
  uint64_t room = kFreeZipBytes + kMaxZipExpansion * fs::file_size(path);
  std::vector<Member> members;
  std::set<fs::path> names;
  for (zip_int64_t i = 0; i < count; ++i) {
    zip_stat_t stat;
    if (zip_stat_index(archive, i, 0, &stat) != 0) throw FileError(path, zip_strerror(archive));
    std::string text = stat.name;
    std::ranges::replace(text, '\\', '/');
    const fs::path name = fs::path(text).lexically_normal();
    if (!name.has_filename() || name == "." || is_litter(name)) continue;
    if (name.is_absolute() || *name.begin() == "..") {
      throw FileError(path, excerpt(text) + " lies outside the archive");
    }
    if (!names.insert(name).second) throw FileError(path, "holds " + excerpt(text) + " twice");
    if (stat.size > room) {
      throw file_error(path,
                       "expands to over {} times its size; unpack it yourself if "
                       "you trust it",
                       kMaxZipExpansion);
    }
    room -= stat.size;
    members.push_back({stat.index, stat.size, name});
  }
  return members;
}

void extract(zip_t* archive, const Member& member, const fs::path& target) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive, member.index, 0), zip_fclose);
  if (!file) throw FileError(target, std::string("cannot unpack: ") + zip_strerror(archive));
  std::ofstream output;
  {
    const auto held = hold_scratch();
    fs::create_directories(target.parent_path());
    output.open(target, std::ios::binary);
  }
  std::vector<char> buffer(1 << 16);
  for (uint64_t left = member.size; output;) {
    const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
    if (count == 0 && left == 0) break;
    if (count <= 0 || static_cast<uint64_t>(count) > left) throw FileError(target, "is damaged");
    output.write(buffer.data(), count);
    left -= count;
  }
  output.close();
  if (!output) throw FileError(target, "cannot unpack; set TMPDIR to a folder with room");
}

}  // namespace

Unzipped::Unzipped(fs::path archive) : archive_(std::move(archive)) {
  const Archive zip = open_archive(archive_);
  const std::vector<Member> members = list_members(archive_, zip.get());
  try {
    for (const Member& member : members) extract(zip.get(), member, folder_ / member.name);
  } catch (const std::exception& failure) {
    throw Error(renamed(failure.what()));
  }
}

std::string Unzipped::renamed(std::string text) const {
  return replaced(std::move(text), folder().native(), archive_.native());
}

bool zip_holds(const fs::path& archive, const char* name) {
  return zip_name_locate(open_archive(archive).get(), name, ZIP_FL_NOCASE | ZIP_FL_NODIR) >= 0;
}

}  // namespace splat
