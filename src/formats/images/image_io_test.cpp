#include "formats/images/image_io.h"

#include <cmath>

#include "formats/images/npy.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each is 2×1.
constexpr std::string_view kWebp =
    "5249464622000000574542505650384c150000002f010000100f700a8f2b78d4e381ffc1a10211fd0f00";
constexpr std::string_view kGrey16Png =
    "89504e470d0a1a0a0000000d494844520000000200000001100000000081d9fc150000000d49444154789c636868f8"
    "ff1f00068202ffb3be51330000000049454e44ae426082";
constexpr std::string_view kPalettePng =
    "89504e470d0a1a0a0000000d4948445200000002000000010103000000ceecedc900000006504c54450a141e28323c"
    "d51bb4e90000000274524e53ff80080fb36a0000000a49444154789c63700000004200412937f4ef0000000049454e"
    "44ae426082";

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

Photo ramp() {
  Photo photo(37, 21);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      photo.at(x, y) = {static_cast<uint8_t>(6 * x), static_cast<uint8_t>(9 * y), 70, 255};
    }
  }
  return photo;
}

TEST(ImageIo, ReadsOtherWritersFilesByContent) {
  const ScratchFolder folder;
  const auto read = [&](std::string_view hex) {
    write_file(folder / "a.jpg", from_hex(hex));
    EXPECT_EQ(read_photo_size(folder / "a.jpg"), (ImageSize{2, 1}));
    return read_photo(folder / "a.jpg").pixels;
  };
  const std::vector<Rgba8> pixels{{10, 20, 30, 255}, {40, 50, 60, 128}};
  EXPECT_EQ(read(kWebp), pixels);
  EXPECT_EQ(read(kPalettePng), pixels);
  EXPECT_THAT(read(kGrey16Png), ElementsAre(Rgba8{128, 128, 128, 255}, Rgba8{255, 255, 255, 255}));
}

TEST(ImageIo, JpegIsCloseToItsSource) {
  const ScratchFolder folder;
  const Photo source = ramp();
  write_photo(folder / "a.JPG", source);
  const Photo photo = read_photo(folder / "a.JPG");
  ASSERT_EQ(photo.pixels.size(), source.pixels.size());
  for (size_t i = 0; i < photo.pixels.size(); ++i) {
    const Vec3f error =
        composite<float>(photo.pixels[i], {}) - composite<float>(source.pixels[i], {});
    ASSERT_LT(length(error), 6.0 / 255);
  }
}

TEST(ImageIo, FindsTheSizeBehindLongMetadata) {
  const ScratchFolder folder;
  write_photo(folder / "a.jpg", ramp());
  std::string bytes = read_file(folder / "a.jpg");
  for (int i = 0; i < 3; ++i) bytes.insert(2, "\xff\xfe\xff\xff" + std::string(0xffff - 2, 'x'));
  write_file(folder / "a.jpg", bytes);
  EXPECT_EQ(read_photo_size(folder / "a.jpg"), (ImageSize{37, 21}));
}

TEST(ImageIo, RefusesEveryCut) {
  const ScratchFolder folder;
  write_photo(folder / "a.jpg", ramp());
  write_photo(folder / "a.png", ramp());
  // Its end marker holds no pixel.
  std::filesystem::resize_file(folder / "a.jpg", std::filesystem::file_size(folder / "a.jpg") - 2);
  write_file(folder / "a.webp", from_hex(kWebp));
  for (const char* name : {"a.jpg", "a.png", "a.webp"}) {
    expect_every_cut_refused(folder / name, [&] { read_photo(folder / name); });
  }
  write_image(folder / "a.npy", Image(2, 3));
  expect_every_cut_refused(folder / "a.npy", [&] { read_npy(folder / "a.npy"); });
}

TEST(ImageIo, RefusesAJpegWithAHole) {
  const ScratchFolder folder;
  write_photo(folder / "a.jpg", ramp());
  std::string bytes = read_file(folder / "a.jpg");
  write_file(folder / "a.jpg", bytes.erase(bytes.size() - 150, 100));
  EXPECT_THAT(error_of([&] { read_photo(folder / "a.jpg"); }), HasSubstr("a.jpg: damaged"));
}

TEST(ImageIo, RefusesAHugeSizeBeforeAllocating) {
  const ScratchFolder folder;
  write_photo(folder / "a.jpg", ramp());
  std::string bytes = read_file(folder / "a.jpg");
  write_file(folder / "a.jpg", bytes.replace(bytes.find("\xff\xc0") + 5, 4, "uuuu"));
  EXPECT_THAT(error_of([&] { read_photo(folder / "a.jpg"); }), HasSubstr("30069x30069"));
  EXPECT_THAT(error_of([&] { read_photo_size(folder / "a.jpg"); }), HasSubstr("30069x30069"));
  write_file(folder / "a.jpg", bytes.replace(bytes.find("uuuu"), 4, "0000"));
  EXPECT_THAT(error_of([&] { read_photo(folder / "a.jpg"); }),
              HasSubstr("claims 12336x12336 pixels, too many"));
}

TEST(ImageIo, TellsRendersFromPhotos) {
  const ScratchFolder folder;
  for (const auto& path : {folder / "a.png", folder / "a.jpg"}) {
    EXPECT_FALSE(is_render(path));
    write_photo(path, ramp());
    EXPECT_FALSE(is_render(path));
    const Photo plain = read_photo(path);
    write_render(path, ramp());
    EXPECT_TRUE(is_render(path));
    EXPECT_EQ(read_photo(path), plain);
    write_image(path, Image(2, 2));
    EXPECT_TRUE(is_render(path));
  }
  EXPECT_FALSE(is_render(folder / "."));
}

TEST(ImageIo, ClampsPicturesButNotArrays) {
  const ScratchFolder folder;
  Image image(2, 1);
  image.pixels = {{-1, 0.2F, 2}, {0.999F, 0.003F, 0}};
  write_image(folder / "a.png", image);
  EXPECT_THAT(read_photo(folder / "a.png").pixels,
              ElementsAre(Rgba8{0, 51, 255, 255}, Rgba8{255, 1, 0, 255}));
  write_image(folder / "a.npy", image);
  EXPECT_THAT(read_npy(folder / "a.npy").shape, ElementsAre(1, 2, 3));
  EXPECT_THAT(read_npy(folder / "a.npy").values, testing::ElementsAreArray(&image.pixels[0].x, 6));
  EXPECT_EQ(to_photo(Image(1, 1, {NAN, 0, 0})).at(0, 0).r, 0);
  EXPECT_THAT(error_of([&] { write_image(folder / "a.gif", image); }), HasSubstr("must end in"));
}

}  // namespace
}  // namespace splat
