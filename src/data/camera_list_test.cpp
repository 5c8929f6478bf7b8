#include "data/camera_list.h"

#include <fmt/format.h>

#include "testing/files.h"

namespace splat {
namespace {

using testing::HasSubstr;

std::string entry(std::string_view name, std::string_view width = "4") {
  return fmt::format(R"({{"name": "{}", "width": {}, "height": 3, "fx": 5, "fy": 6, "cx": 1.5,
      "cy": 2, "world_to_camera": [[0,-1,0,7], [1,0,0,8], [0,0,1,9], [0,0,0,1]]}})",
                     name, width);
}

std::vector<View> read(const std::string& entries) {
  const ScratchFolder folder;
  write_file(folder / "cameras.json", "\xef\xbb\xbf[" + entries + "]\r\n");
  return read_camera_list(folder / "cameras.json");
}

std::string refusal(const std::string& entries) {
  return error_of([&] { read(entries); });
}

TEST(CameraList, ReadsViewsInOrder) {
  const std::vector<View> views = read(entry("b ü") + "," + entry("a"));
  ASSERT_EQ(views.size(), 2);
  EXPECT_EQ(views[0].name, "b ü");
  EXPECT_EQ(views[0].camera,
            (Camera{4, 3, 5, 6, 1.5, 2, {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}, {7, 8, 9}}));
}

TEST(CameraList, NamesMustBeDistinctFileNames) {
  for (const char* name : {"", "..", "../a", "/a", "a\\\\b", "a\\u0000b"}) {
    EXPECT_THAT(refusal(entry(name)), HasSubstr("[0].name must be a plain file name"));
  }
  EXPECT_THAT(refusal(entry("a") + "," + entry("a")), HasSubstr("[1] repeats the name 'a'"));
}

TEST(CameraList, RefusesBadValues) {
  for (const char* width : {"0", "4.5", "1e12", "\"4\""}) {
    EXPECT_THAT(refusal(entry("a", width)), HasSubstr("[0].width must be"));
  }
  EXPECT_THAT(refusal(""), HasSubstr("lists no cameras"));
}

}  // namespace
}  // namespace splat
