#include "sfm/import/import.h"

#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <fstream>

#include "data/gps.h"
#include "data/readers/colmap_model.h"
#include "formats/images/codecs.h"
#include "math/random.h"
#include "sfm/import/model_writer.h"
#include "sfm/import/optics.h"
#include "sfm/import/stages_file.h"
#include "testing/files.h"

namespace splat::capture {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// Four views of a wall of random squares, of which the lower half is nearer.
void write_walls(const fs::path& folder) {
  make_folder(folder);
  for (int view = 0; view < 4; ++view) {
    Photo photo(240, 160);
    for (int y = 0; y < photo.height; ++y) {
      for (int x = 0; x < photo.width; ++x) {
        const int along = x + view * (6 + 3 * (y / 40));
        const auto grey = static_cast<uint8_t>(mix_bits(1 + along / 5 + 1000 * (y / 5)));
        photo.at(x, y) = {grey, grey, grey, 255};
      }
    }
    write_photo(folder / (std::to_string(view) + ".png"), photo);
  }
}

// The notes of an import that is stopped once it has matched.
std::vector<std::string> notes_until_stopped(const fs::path& photos, uint64_t seed) {
  std::vector<std::string> notes;
  std::atomic<bool> has_matched = false;
  const auto note = [&](std::string_view text) {
    notes.emplace_back(text);
    if (text.starts_with("Matched") || text.starts_with("Using")) has_matched = true;
  };
  const Hooks hooks{note, note, [](double, std::string_view) {},
                    [&] { return has_matched.load(); }};
  EXPECT_THROW(import_source(open_source(photos), hooks, {.seed = seed}), Interrupted);
  return notes;
}

TEST(Import, CarriesOnFromTheStagesThatStillHold) {
  const ScratchFolder folder;
  const fs::path photos = folder / "photos";
  write_walls(photos);
  const auto reuses = Contains(HasSubstr("Using the features and matches"));
  EXPECT_THAT(notes_until_stopped(photos, 0), Not(reuses));
  EXPECT_THAT(notes_until_stopped(photos, 0), reuses);
  EXPECT_THAT(notes_until_stopped(photos, 1), Not(reuses));
  write_photo(photos / "1.png.png", Photo(240, 160, {255, 255, 255, 255}));
  EXPECT_THAT(notes_until_stopped(photos, 1), Not(reuses)) << "with a new mask";
  const fs::path file = folder / "photos.poses.partial" / kStagesFile;
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_THAT(notes_until_stopped(photos, 1), Contains(HasSubstr("doing its stages again")));
  EXPECT_THAT(notes_until_stopped(photos, 1), reuses);
}

TEST(Stages, AreReadBackAndNoChangedByteIsTaken) {
  const ScratchFolder folder;
  const fs::path file = folder / kStagesFile;
  const sfm::Features features{{{1, 2, 3, {4, 5, 6, 7}}}, {{8, 9}}};
  const sfm::Finished finished{{{features, features}}, {{{{0, 1}, {{0, 0}}}}}};
  const sfm::Shoot shoot{.lenses = {{.size = {4, 4}}}, .lens_of = {0, 0}};
  write_stages(file, "cpu", finished);
  EXPECT_EQ(read_stages(file, "cpu", shoot).features, finished.features);
  EXPECT_EQ(read_stages(file, "cpu", shoot).matches, finished.matches);
  EXPECT_FALSE(read_stages(file, "cuda", shoot).features);
  const std::string bytes = read_file(file);
  for (size_t i = bytes.find('\n') + 1; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    const fs::path copy = folder / std::to_string(i);
    std::ofstream(copy, std::ios::binary) << changed;
    EXPECT_THROW(read_stages(copy, "cpu", shoot), FileError) << i;
  }
}

TEST(ModelWriter, KeepsEveryLensExactly) {
  const ScratchFolder folder;
  const ImageSize size{40, 20};
  sfm::Reconstruction model{{{size, 30, 30, 20, 10},
                             {size, 30, 31, 20, 10},
                             {size, 30, 30, 20, 10, {.k1 = 0.1}},
                             {size, 30, 30, 20, 10, {.k1 = 0.1, .k2 = 0.2}},
                             {size, 30, 31, 20, 10, {.k1 = 0.1, .k2 = 0.2}},
                             {size, 30, 30, 21, 10, {.k1 = 0.1, .k3 = 0.3}, Projection::kFisheye},
                             equirectangular(size)}};
  for (uint32_t i = 0; i < model.lenses.size(); ++i)
    model.pictures.emplace_back(sfm::Registration{i});
  write_file(folder / "cameras.bin", encode_cameras(model));
  const colmap::Lenses read = colmap::read_cameras(folder / "cameras.bin");
  for (uint32_t i = 0; i < model.lenses.size(); ++i)
    EXPECT_EQ(read.at(i + 1), model.lenses[i]) << i;
}

TEST(Reduced, LeavesADetailWhereTheFactorSays) {
  const ScratchFolder folder;
  const Vec2<double> spot{301.3, 52.9};
  Photo photo(403, 101);
  for (int y = 0; y < photo.height; ++y) {
    for (int x = 0; x < photo.width; ++x) {
      const double distance = std::hypot(x + 0.5 - spot.x, y + 0.5 - spot.y) / 9;
      const auto grey = static_cast<uint8_t>(std::lround(250 * std::exp(-distance * distance)));
      photo.at(x, y) = {grey, grey, grey, 255};
    }
  }
  write_file(folder / "a.jpg", encode_jpeg(photo, {.quality = 100}));
  write_photo(folder / "a.png", photo);
  for (const char* name : {"a.jpg", "a.png"}) {
    for (const int side : {500, 300, 202, 150, 110}) {
      const Reduction reduction = reduction_to({403, 101}, side);
      const Photo small = read_reduced(folder / name, reduction);
      ASSERT_EQ((ImageSize{small.width, small.height}), reduction.size);
      EXPECT_LE(small.width, side);
      Vec3d sum{};
      for (int y = 0; y < small.height; ++y) {
        for (int x = 0; x < small.width; ++x) {
          sum += std::max(small.at(x, y).g - 3.0, 0.0) * Vec3d{x + 0.5, y + 0.5, 1};
        }
      }
      EXPECT_NEAR(sum.x / sum.z, spot.x / reduction.factor, 0.02) << name << side;
      EXPECT_NEAR(sum.y / sum.z, spot.y / reduction.factor, 0.02) << name << side;
    }
  }
}

void add_ratios(ExifData& exif, ExifIfd folder, int tag, const std::vector<ExifLong>& values) {
  unsigned char* data =
      add_exif_tag(exif, folder, static_cast<ExifTag>(tag), EXIF_FORMAT_RATIONAL, values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    exif_set_rational(data + 8 * i, exif_data_get_byte_order(&exif), {values[i], 1});
  }
}

TEST(Optics, TakeTheFocalLengthFromTheSensorUnlessItCannotBeTrusted) {
  const ExifPointer exif = parse_exif({});
  const auto set = [&](ExifTag tag, ExifLong value) {
    exif_content_remove_entry(exif->ifd[EXIF_IFD_EXIF],
                              exif_content_get_entry(exif->ifd[EXIF_IFD_EXIF], tag));
    add_ratios(*exif, EXIF_IFD_EXIF, tag, {value});
  };
  const auto focal = [&](ImageSize size) {
    return group_by_lens({optics_of(exif.get(), size)})[0].hint.focal;
  };
  set(EXIF_TAG_FOCAL_LENGTH, 18);
  set(EXIF_TAG_FOCAL_PLANE_X_RESOLUTION, 2500);
  set(EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT, 3);
  set(EXIF_TAG_PIXEL_X_DIMENSION, 6000);
  set(EXIF_TAG_PIXEL_Y_DIMENSION, 4000);
  EXPECT_DOUBLE_EQ(focal({6000, 4000}), 4500);
  EXPECT_DOUBLE_EQ(focal({400, 600}), 450);
  EXPECT_EQ(focal({4000, 4000}), 0) << "cropped";
  set(EXIF_TAG_DIGITAL_ZOOM_RATIO, 2);
  EXPECT_EQ(focal({6000, 4000}), 0);
}

TEST(Optics, GiveAWideCropTheFocalLengthOfItsSensor) {
  const auto focal = [](ImageSize size) {
    return group_by_lens({{.size = size, .focal_35mm = 24}})[0].hint.focal;
  };
  EXPECT_NEAR(focal({3600, 2400}), 2400, 1);
  EXPECT_EQ(focal({4000, 2250}), focal({4000, 3000}));
}

TEST(Optics, KnowAWholeSphereInEitherFormOfXmp) {
  EXPECT_TRUE(says_360("GPano:ProjectionType = 'equirectangular'"));
  EXPECT_TRUE(says_360("<GPano:ProjectionType>equirectangular</GPano:ProjectionType>"));
  EXPECT_FALSE(says_360(R"(GPano:ProjectionType="cylindrical")"));
  EXPECT_FALSE(says_360(R"(GPano:ProjectionType="equirectangular" GPano:FullPanoWidthPixels="8000"
                           GPano:CroppedAreaImageWidthPixels="4000")"));
}

TEST(Gps, GivesMetresAcrossTheDateLineAndDropsNonsense) {
  const auto fix = [](ExifLong north, ExifLong degrees, ExifLong seconds, char side) {
    const ExifPointer exif = parse_exif({});
    add_ratios(*exif, EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE, {north, 0, 0});
    add_ratios(*exif, EXIF_IFD_GPS, EXIF_TAG_GPS_LONGITUDE, {degrees, 59, seconds});
    *add_exif_tag(*exif, EXIF_IFD_GPS, static_cast<ExifTag>(EXIF_TAG_GPS_LONGITUDE_REF),
                  EXIF_FORMAT_ASCII, 2) = side;
    return fix_of(*exif);
  };
  const auto places =
      local_places(std::array{fix(60, 179, 59, 'E'), fix(60, 179, 59, 'W'), fix(0, 0, 0, 'E'),
                              fix(200, 1, 1, 'E'), fix(10, 1, 1, 'E')})
          .places;
  ASSERT_TRUE(places[0] && places[1]);
  EXPECT_NEAR(places[1]->x - places[0]->x, 31.0, 0.01);  // Two seconds, at half their length.
  EXPECT_FALSE(places[2] || places[3] || places[4]);
}

}  // namespace
}  // namespace splat::capture
