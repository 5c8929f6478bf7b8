#include "formats/images/colour.h"

#include <lcms2.h>
#include <tiffio.h>

#include <cmath>

#include "formats/images/image_io.h"
#include "formats/images/orientation.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::HasSubstr;

std::string saved_profile(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile, nullptr, &size);
  std::string bytes(size, 0);
  cmsSaveProfileToMem(profile, bytes.data(), &size);
  cmsCloseProfile(profile);
  return bytes;
}

// Linear light, in grey or in the primaries of sRGB.
std::string linear_profile(bool is_grey) {
  cmsToneCurve* curve = cmsBuildGamma(nullptr, 1);
  const std::array curves{curve, curve, curve};
  const cmsCIExyY white{0.3127, 0.329, 1};
  const cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}};
  cmsHPROFILE profile = is_grey ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
                                : cmsCreateRGBProfile(&white, &primaries, curves.data());
  cmsFreeToneCurve(curve);
  return saved_profile(profile);
}

uint16_t linear_light(int level) {
  const double value = level / 255.0;
  const double light = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  return static_cast<uint16_t>(std::lround(65535 * light));
}

Rgba8 in_srgb(const ColourSpace& space, Rgba8 pixel, Samples samples = Samples::rgb) {
  ToSrgb::find(space, samples)->convert({&pixel, 1});
  return pixel;
}

MATCHER_P(IsAbout, expected, "") {
  return std::abs(arg.r - expected.r) <= 1 && std::abs(arg.g - expected.g) <= 1 &&
         std::abs(arg.b - expected.b) <= 1 && arg.a == expected.a;
}

TEST(Colour, GivesTheStandardsValuesAndKeepsAlpha) {
  const ColourSpace display_p3 = coded_colour_space(12, 13);
  EXPECT_THAT(in_srgb(display_p3, {184, 56, 48, 7}), IsAbout(Rgba8{200, 39, 39, 7}));
  EXPECT_THAT(in_srgb(adobe_rgb(), {130, 179, 71, 255}), IsAbout(Rgba8{103, 180, 58, 255}));
  EXPECT_THAT(in_srgb({.icc = linear_profile(true)}, {2, 2, 2, 9}, Samples::grey),
              IsAbout(Rgba8{22, 22, 22, 9}));
  // A grey card lies at 38% of either HDR signal, which is 26 of 203 nits.
  for (const int transfer : {16, 18}) {
    EXPECT_THAT(in_srgb(coded_colour_space(9, transfer), {97, 97, 97, 255}),
                IsAbout(Rgba8{101, 101, 101, 255}));
  }
}

TEST(Colour, LeavesSrgbAloneAndSharesTheRest) {
  EXPECT_EQ(ToSrgb::find({.icc = saved_profile(cmsCreate_sRGBProfile())}, Samples::rgb), nullptr);
  EXPECT_EQ(ToSrgb::find(coded_colour_space(1, 1), Samples::rgb), nullptr);
  EXPECT_EQ(ToSrgb::find({.icc = linear_profile(true)}, Samples::rgb), nullptr);
  EXPECT_EQ(ToSrgb::find(adobe_rgb(), Samples::rgb), ToSrgb::find(adobe_rgb(), Samples::rgb));
  EXPECT_THAT(error_of([] { coded_colour_space(10, 17); }), HasSubstr("not supported"));
}

// Every level of sRGB, on more than one tile.
Photo every_level(int channels) {
  Photo photo(21, 19);
  for (size_t i = 0; i < photo.pixels.size(); ++i) {
    const auto level = [&](size_t step) {
      return static_cast<uint8_t>(i * (channels < 3 ? 1 : step));
    };
    photo.pixels[i] = {level(1), level(3), level(5), channels % 2 == 0 ? level(7) : uint8_t{255}};
  }
  return photo;
}

void write_linear_tiff(const std::filesystem::path& path, int channels, bool planar) {
  constexpr int kTile = 16;
  const Photo photo = every_level(channels);
  const std::string profile = linear_profile(channels < 3);
  const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  TIFF* tiff = TIFFOpen(path.c_str(), "wb");
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, photo.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, photo.height);
  TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kTile);
  TIFFSetField(tiff, TIFFTAG_TILELENGTH, kTile);
  TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTBOT);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()), profile.data());
  if (channels % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  std::vector<std::vector<uint16_t>> tiles(TIFFNumberOfTiles(tiff));
  for (int y = 0; y < 2 * kTile; ++y) {
    for (int x = 0; x < 2 * kTile; ++x) {
      const Rgba8 pixel = x < photo.width && y < photo.height ? photo.at(x, y) : Rgba8{};
      const std::array levels{pixel.r, pixel.g, pixel.b};
      for (int i = 0; i < channels; ++i) {
        const bool is_alpha = channels % 2 == 0 && i == channels - 1;
        tiles[TIFFComputeTile(tiff, x, y, 0, i)].push_back(is_alpha ? 257 * pixel.a
                                                                    : linear_light(levels[i]));
      }
    }
  }
  for (size_t i = 0; i < tiles.size(); ++i) {
    TIFFWriteEncodedTile(tiff, i, tiles[i].data(), 2 * std::ssize(tiles[i]));
  }
  TIFFClose(tiff);
}

TEST(Colour, DeepTiffsOfEveryLayoutKeepEveryLevel) {
  const ScratchFolder folder;
  for (const int channels : {1, 2, 3, 4}) {
    for (const bool planar : {false, true}) {
      write_linear_tiff(folder / "a.tif", channels, planar);
      EXPECT_EQ(read_photo(folder / "a.tif"), every_level(channels)) << channels << planar;
      EXPECT_EQ(read_photo(folder / "a.tif", Colours::as_stored).at(3, 0).r, 0);
      EXPECT_EQ(read_turn(folder / "a.tif"), Turn::kTransverse);
    }
  }
}

TEST(Colour, ATiffNamesItsCameraAndLens) {
  const ScratchFolder folder;
  write_linear_tiff(folder / "a.tif", 3, false);
  TIFF* tiff = TIFFOpen((folder / "a.tif").c_str(), "r+");
  TIFFCreateEXIFDirectory(tiff);
  TIFFSetField(tiff, EXIFTAG_FOCALLENGTH, 8.8);
  TIFFSetField(tiff, EXIFTAG_FOCALLENGTHIN35MMFILM, 24);
  uint64_t offset = 0;
  TIFFWriteCustomDirectory(tiff, &offset);
  TIFFSetDirectory(tiff, 0);
  TIFFSetField(tiff, TIFFTAG_MODEL, "Pinhole");
  TIFFSetField(tiff, TIFFTAG_EXIFIFD, offset);
  TIFFRewriteDirectory(tiff);
  TIFFClose(tiff);

  const ExifPointer exif = read_photo_tags(folder / "a.tif").exif;
  const auto text = [&](ExifTag tag) {
    std::array<char, 32> value{};
    exif_entry_get_value(exif_data_get_entry(exif.get(), tag), value.data(), value.size());
    return std::string(value.data());
  };
  EXPECT_EQ(text(EXIF_TAG_MODEL), "Pinhole");
  EXPECT_EQ(text(EXIF_TAG_FOCAL_LENGTH), "8.8 mm");
  EXPECT_EQ(text(EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM), "24");
}

}  // namespace
}  // namespace splat
