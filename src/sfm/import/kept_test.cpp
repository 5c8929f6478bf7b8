#include <gmock/gmock.h>

#include "formats/images/image_io.h"
#include "sfm/import/source.h"
#include "testing/files.h"

namespace splat::capture {
namespace {

namespace fs = std::filesystem;

void write_import(const fs::path& folder, const std::string& key) {
  make_folder(folder);
  write_file(folder / kRecordFile, to_json({.key = key}));
}

TEST(Kept, ListsEveryImportOfASourceNewestFirst) {
  const ScratchFolder folder;
  ASSERT_EQ(setenv("XDG_CACHE_HOME", folder.path().c_str(), 1), 0);
  make_folder(folder / "photos");
  write_photo(folder / "photos/a.png", Photo(2, 2));
  const Source source = find_source(folder / "photos").value_or(Source{});
  write_import(folder / "photos.poses", "current");
  write_import(folder / "photos.poses/earlier/9", "nine");
  write_import(folder / "photos.poses/earlier/10", "ten");
  write_import(folder / "splat/other.poses", "of another source");
  const fs::path cached = folder / "splat/cached.poses";
  write_import(cached, "cached");
  fs::create_symlink(source.path, cached / "images");
  fs::last_write_time(cached / kRecordFile, fs::last_write_time(cached) - std::chrono::hours(1));

  std::vector<std::string> keys;
  for (const Kept& kept : all_kept(source)) {
    keys.push_back(kept.record.key);
    EXPECT_TRUE(fs::exists(kept.folder / "images/a.png")) << kept.folder;
  }
  EXPECT_THAT(keys, testing::ElementsAre("current", "ten", "nine", "cached"));
}

}  // namespace
}  // namespace splat::capture
