// Captures as people bring them.
#include "data/readers/colmap_test_support.h"
#include "formats/models/compression.h"

namespace splat {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Captures : public colmap::TestCapture {
 protected:
  Captures() { add_photo("b.png"); }

  std::vector<ZipEntry> entries(const std::string& prefix) {
    model.write(folder / "sparse/0", /*binary=*/true);
    std::vector<ZipEntry> all;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
      if (!entry.is_regular_file()) continue;
      all.push_back({prefix + entry.path().lexically_relative(folder.path()).string(),
                     read_file(entry.path())});
    }
    return all;
  }
  Dataset read_zip(const std::vector<ZipEntry>& all) {
    write_file(archive, make_zip(all));
    return read_dataset(archive);
  }

  ScratchFolder other;
  fs::path archive = other / "a.ZIP";
};

TEST_F(Captures, TheModelIsFoundInEachUsualPlace) {
  for (const char* place : {"images", "Colmap/Sparse/0", "sparse", "sparse/3", ""}) {
    model.write(folder / place, /*binary=*/false);
    const bool is_beside_photos = place == std::string("images");
    for (const fs::path& path : {folder / (is_beside_photos ? place : ""), folder / place / ".",
                                 folder / place / "cameras.txt"}) {
      const Dataset dataset = read_dataset(path);
      EXPECT_EQ(dataset.train.size(), 2) << path;
      EXPECT_THAT(dataset.warnings, IsEmpty()) << path;
    }
    for (const char* name : {"cameras.txt", "images.txt"}) fs::remove(folder / place / name);
  }
}

TEST_F(Captures, TheLargestModelIsUsedUnlessAnotherIsGiven) {
  model.write(folder / "sparse/1", /*binary=*/true);
  model.images.pop_back();
  const Dataset dataset = read();
  EXPECT_EQ(dataset.train.size(), 2);
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("sparse/0 (1 photos), give that folder")));
  EXPECT_EQ(read_dataset(folder / "sparse/0").train.size(), 1);
}

TEST_F(Captures, AModelIsPairedOnlyWithItsOwnPhotos) {
  model.write(folder / "distorted/sparse/0", /*binary=*/true);
  EXPECT_THAT(error_of([&] { read_dataset(folder / "distorted"); }), HasSubstr("input: 2 of 2"));
  fs::rename(folder / "images", folder / "input");
  EXPECT_EQ(read_dataset(folder.path()).train.size(), 2);
  EXPECT_THAT(refusal(), HasSubstr("images: 2 of 2 photos are missing"));
}

TEST_F(Captures, NamesAndLitterDoNotMatter) {
  add_photo("左 é/a.png");
  add_photo("right/a.png");
  for (const char* name : {"._a.png", "._b.png", "._c.png", "Thumbs.db"})
    write_file(folder / "images" / name, "x");
  fs::rename(folder / "images", folder / "images_4");
  const Dataset dataset = read();
  EXPECT_THAT(dataset.train, ElementsAre(named("a.png"), named("b.png"), named("right/a.png"),
                                         named("左 é/a.png")));
  EXPECT_THAT(dataset.warnings, IsEmpty());
}

TEST_F(Captures, NoOtherFileStandsInForAMissingPhoto) {
  add_photo("a.jpg");
  add_photo("c.jpg");
  fs::remove(folder / "images/a.jpg");
  fs::rename(folder / "images/c.jpg", folder / "images/c.jpg.png");
  EXPECT_THAT(read().train, ElementsAre(named("a.png"), named("b.png")));
  write_file(folder / "images/c.CR3", "....ftypcrx");
  EXPECT_THAT(refusal(), HasSubstr("c.CR3: is "));
}

TEST_F(Captures, TwoEquallyGoodFilesAreAnError) {
  fs::rename(folder / "images/b.png", folder / "images/B.png");
  fs::copy(folder / "images/B.png", folder / "images/b.PNG");
  EXPECT_THAT(refusal(), HasSubstr("b.png: could be"));
  fs::rename(folder / "images/B.png", folder / "images/b.webp");
  fs::rename(folder / "images/b.PNG", folder / "images/b.jpg");
  EXPECT_THAT(refusal(), HasSubstr("could be b.jpg or b.webp"));
}

TEST_F(Captures, EachAxisIsScaledButACropIsRefused) {
  write_photo(folder / "images/a.png", Photo(13, 10));
  const Camera camera = read().train[0].camera;
  EXPECT_DOUBLE_EQ(camera.fx, 50.0 * 13 / 40);
  EXPECT_DOUBLE_EQ(camera.fy, 20);
  write_photo(folder / "images/a.png", Photo(40, 24));
  EXPECT_THAT(refusal(), HasSubstr("is 40x24, but its camera is 40x30"));
}

TEST_F(Captures, AWildFocalLengthIsNamed) {
  model.cameras.push_back({6, 0, "", 40, 30, {9e4, 20, 15}});
  add_photo("wild.png", {40, 30}, 6);
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("'wild.png', with a focal length of 90000")));
}

TEST_F(Captures, PointsNeedNoTracksButMustBeInRange) {
  model.write(folder / "sparse", /*binary=*/false);
  write_file(folder / "sparse/points3D.txt",
             "7 1 2 3 0 0 0 -1\n8 nan 0 0 0 0 0 -1\n9 1e18 0 0 0 0 0 -1\n");
  const Dataset dataset = read_dataset(folder.path());
  EXPECT_EQ(dataset.points.size(), 1);
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("range: 2, starting with number 2")));
}

TEST_F(Captures, UnplacedPhotosAreMentioned) {
  for (const char* name : {"c.png", "d.png"})
    fs::copy(folder / "images/a.png", folder / "images" / name);
  EXPECT_THAT(read().warnings, mentions("2 of the 4 photos"));
}

TEST_F(Captures, ExifTurnsAPhotoOnlyIfItsSizeSaysSo) {
  model.images[0].name = "c.jpg";
  const auto bright_corner = [&](ImageSize size, char orientation) {
    Photo photo(size.width, size.height, {0, 0, 0, 255});
    photo.at(0, 0) = {255, 255, 255, 255};
    write_photo(folder / "images/c.jpg", photo);
    colmap::add_exif_orientation(folder / "images/c.jpg", orientation);
    const Photo seen = *read().train.at(1).pixels().photo;
    return std::ranges::max_element(seen.pixels, {}, &Rgba8::g) - seen.pixels.begin();
  };
  EXPECT_EQ(bright_corner({40, 30}, 6), 0);
  EXPECT_EQ(bright_corner({40, 30}, 3), 0);
  EXPECT_EQ(bright_corner({30, 40}, 5), 0);
  EXPECT_EQ(bright_corner({30, 40}, 6), 39);
  EXPECT_EQ(bright_corner({30, 40}, 7), 40 * 30 - 1);
  EXPECT_EQ(bright_corner({30, 40}, 8), 40 * 29);
}

TEST_F(Captures, HugePhotosAreReducedButCountlessOnesAreNot) {
  const auto survey = [&](uint64_t width, size_t count) {
    model.cameras = {{5, 0, "", width, 6000, {5000, 4000, 3000}}};
    model.images.resize(count, model.images[0]);
    model.write(other.path(), /*binary=*/true);
    return survey_dataset(other.path()).dataset;
  };
  EXPECT_EQ(survey(4000, 2).train[0].camera.width, 4000);
  EXPECT_EQ(survey(8000, 2).train[0].camera.width, 4000);
  EXPECT_EQ(survey(4000, 1000).train[0].camera.width, 4000);
  EXPECT_THAT(error_of([&] { read_dataset(other.path()); }), HasSubstr("photos are missing"));
}

TEST_F(Captures, PointsMayBeOnlyInAPly) {
  model.points.clear();
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("points3D.bin holds no points")));
  write_file(folder / "sparse/0/points3D.ply",
             "ply\nformat ascii 1.0\nelement vertex 1\nproperty float z\nproperty float y\n"
             "property float x\nend_header\n1 2 3\n");
  EXPECT_EQ(read().points.at(0).position, (Vec3f{3, 2, 1}));
  fs::rename(folder / "sparse/0/points3D.ply", folder / "sparse/0/cloud.ply");
  EXPECT_EQ(read().points.size(), 1);
  fs::copy(folder / "sparse/0/cloud.ply", folder / "sparse/0/other.ply");
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("several PLY files")));
}

TEST_F(Captures, SurveyCoordinatesKeepTheirPrecision) {
  const Vec3d far{500000, 5000000, 100};
  for (colmap::PosedImage& image : model.images) {
    image.translation = image.translation - rotation_matrix(image.rotation) * far;
  }
  model.points = {far + Vec3d{1.001, 0, 0}};
  const Dataset dataset = read();
  const Vec3f seen = dataset.train[0].camera.as<float>().from_world(dataset.points[0].position);
  EXPECT_LT(length(seen - Vec3f{1, 3.001F, 3}), 1e-5);
  EXPECT_THAT(dataset.warnings, ElementsAre(HasSubstr("from (499998, 5000001, 97)")));
  EXPECT_EQ(dataset.origin, (Vec3d{499998, 5000001, 97}));

  model.points.clear();
  write_file(folder / "sparse/0/points3D.ply",
             "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\n"
             "property float z\nend_header\n500001.001 5000000 100\n");
  EXPECT_EQ(read().points.at(0).position, dataset.points[0].position);
}

TEST_F(Captures, AZipGivesWhatItsFolderDoes) {
  const Dataset plain = read();
  for (const char* prefix : {"", "my scan/scene/"}) {
    std::vector<ZipEntry> all = entries(prefix);
    all.push_back({"__MACOSX/._scene", "x"});
    const Dataset zipped = read_zip(all);
    ASSERT_EQ(zipped.train.size(), 2);
    EXPECT_EQ(zipped.train[1].camera, plain.train[1].camera);
    EXPECT_EQ(*zipped.train[1].pixels().photo, *plain.train[1].pixels().photo);
    EXPECT_EQ(zipped.points.size(), 1);
  }
  EXPECT_TRUE(is_dataset_file(archive));
  write_file(folder / "images/a.png", "text");
  EXPECT_THAT(error_of([&] { read_zip(entries("")); }), HasSubstr("a.ZIP/images/a.png: is not a"));
}

TEST_F(Captures, AZipOfBarePhotosSaysToUnpackIt) {
  EXPECT_THAT(error_of([&] { read_zip({{"a.jpg", "x"}}); }), HasSubstr("unpack it first"));
}

TEST_F(Captures, APathMayLeadIntoAZip) {
  model.write(folder / "sparse/1", /*binary=*/true);
  model.images.pop_back();
  EXPECT_EQ(read_zip(entries("scan/")).train.size(), 2);
  EXPECT_TRUE(is_dataset_file(archive / "scan/sparse/0"));
  EXPECT_EQ(read_dataset(archive / "scan/sparse/0/").train.size(), 1);
  EXPECT_THAT(error_of([&] { read_dataset(archive / "no"); }), HasSubstr("a.ZIP/no: No such"));
  EXPECT_THAT(error_of([&] { read_dataset(archive / ".."); }), HasSubstr("outside the archive"));
}

TEST_F(Captures, NothingOutsideAZipIsReadOrWritten) {
  for (const std::string& name :
       {std::string("../x"), std::string(R"(a\..\..\x)"), (other / "x").string()}) {
    EXPECT_THAT(error_of([&] { read_zip({{name, "x"}}); }), HasSubstr("outside the archive"));
  }
  EXPECT_FALSE(fs::exists(other / "x"));
  for (const fs::path& start : {folder.path(), "../.." / folder.path().filename()}) {
    model.images[0].name = start / "images/a.png";
    std::vector<ZipEntry> all = entries("");
    EXPECT_EQ(read_zip(all).train.size(), 2);
    std::erase_if(all, [](const ZipEntry& entry) { return entry.name == "images/a.png"; });
    EXPECT_THAT(read_zip(all).warnings, mentions("1 of 2 photos are missing"));
  }
}

TEST_F(Captures, AZipThatLiesOrExpandsTooFarIsRefused) {
  const auto refusal_with_size = [&](const std::string& size) {
    std::string bytes = make_zip(std::vector<ZipEntry>{{"a", "content"}});
    // The size in the central directory.
    write_file(archive, bytes.replace(bytes.find("PK\x01\x02") + 24, size.size(), size));
    return error_of([&] { read_dataset(archive); });
  };
  EXPECT_THAT(refusal_with_size("\x7f\x7f\x7f\x7f"), HasSubstr("expands to over 20 times"));
  EXPECT_THAT(refusal_with_size("\x02"), HasSubstr("a.ZIP/a: is damaged"));
  fs::resize_file(archive, 40);
  EXPECT_THAT(error_of([&] { read_dataset(archive); }), HasSubstr("cut short"));
}

TEST_F(Captures, AnOversizedFileIsRefusedUnread) {
  write_file(folder / "transforms.json", "");
  fs::resize_file(folder / "transforms.json", 129 << 20);
  EXPECT_THAT(error_of([&] { read_dataset(folder.path()); }), HasSubstr("the limit is 128 MiB"));
}

TEST_F(Captures, TooManyPhotosOrFilesAreRefusedBeforeTheyAreListed) {
  const auto failure = [&](const fs::path& path) { return error_of([&] { read_dataset(path); }); };
  std::string frames = "0";
  for (int i = 0; i < 100'000; ++i) frames += ",0";
  write_file(folder / "transforms.json", R"({"frames": [)" + frames + "]}");
  EXPECT_THAT(failure(folder.path()), HasSubstr("lists over 100000 frames"));

  // 0x20202 photos, in a file that is large enough to be mapped.
  read();
  write_file(folder / "sparse/0/images.bin", "\2\2\2");
  fs::resize_file(folder / "sparse/0/images.bin", 1 << 30);
  EXPECT_THAT(failure(folder.path()), HasSubstr("images.bin: has over 100000 records"));

  write_file(archive, "PK\6\6" + std::string(94, 1));
  EXPECT_THAT(failure(archive), HasSubstr("holds over 1000000 files"));
}

}  // namespace
}  // namespace splat
