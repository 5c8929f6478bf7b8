#include <rapidcheck.h>

#include <cstdlib>

#include "data/readers/colmap_test_support.h"
#include "formats/images/npy.h"
#include "formats/models/model.h"
#include "math/random.h"
#include "testing/files.h"

namespace splat {
namespace {

class Property : public testing::Test {
 protected:
  // Set RC_PARAMS to try other seeds.
  Property() { setenv("RC_PARAMS", "seed=1 max_success=60", /*replace=*/0); }

  ScratchFolder folder;
};

// From `low` to `high`, inclusive.
int pick(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

// Bulk values come from one generated seed, as shrinking each of them would tell nothing.
class Values {
 public:
  Vec3f vector() { return next().normal3(); }
  Rgba8 pixel() { return std::bit_cast<Rgba8>(static_cast<uint32_t>(next().bits)); }

 private:
  Random next() { return random_.at(count_++); }

  Random random_{static_cast<uint64_t>(pick(0, 1 << 30))};
  uint64_t count_ = 0;
};

Splats any_splats() {
  Values values;
  const int count = pick(0, 40);
  Splats splats(count, pick(0, 3));
  for (size_t i = 0; i < splats.size(); ++i) {
    const Vec3f a = values.vector();
    const Vec3f b = values.vector();
    splats.set_geometry(i, {values.vector(), values.vector(), {a.x, a.y, a.z, b.x}, b.y});
  }
  for (Vec3f& coefficient : splats.sh) coefficient = values.vector();
  return splats;
}

Photo any_photo() {
  Values values;
  const int width = pick(1, 40);
  Photo photo(width, pick(1, 40));
  const auto alpha_floor = static_cast<uint8_t>(255 * pick(0, 1));
  for (Rgba8& pixel : photo.pixels) {
    pixel = values.pixel();
    pixel.a |= alpha_floor;
  }
  return photo;
}

colmap::TestModel any_colmap_model() {
  Values values;
  colmap::TestModel model{.cameras = {{3, 2, "SIMPLE_RADIAL", 40, 30, {50, 20, 15, 0.1}}}};
  for (int i = pick(0, 5); i > 0; --i) {
    const Vec3d axis = values.vector().as<double>();
    model.images.push_back({{-0.5, axis.x, axis.y, axis.z},
                            values.vector().as<double>(),
                            static_cast<uint32_t>(pick(0, 1 << 30)),
                            fmt::format("写真 {} {}.jpg", i, pick(0, 99))});
    model.points.push_back(values.vector().as<double>());
  }
  return model;
}

TEST_F(Property, ModelsSurviveExactly) {
  EXPECT_TRUE(rc::check([&] {
    const Splats splats = any_splats();
    write_model(folder / "a.ply", splats);
    return read_model(folder / "a.ply") == splats;
  }));
}

TEST_F(Property, PngsSurviveExactly) {
  EXPECT_TRUE(rc::check([&] {
    const Photo photo = any_photo();
    write_photo(folder / "a.png", photo);
    return read_photo(folder / "a.png") == photo &&
           read_photo_size(folder / "a.png") == ImageSize{photo.width, photo.height};
  }));
}

TEST_F(Property, ArraysSurviveExactly) {
  EXPECT_TRUE(rc::check([&] {
    Values values;
    const int width = pick(1, 20);
    Image image(width, pick(1, 20));
    for (Vec3f& pixel : image.pixels) pixel = values.vector();
    write_image(folder / "a.npy", image);
    const auto [shape, read] = read_npy(folder / "a.npy");
    return shape ==
               std::vector<size_t>{image.pixels.size() / width, static_cast<size_t>(width), 3} &&
           std::ranges::equal(read, std::span(&image.pixels[0].x, 3 * image.pixels.size()));
  }));
}

TEST_F(Property, ColmapModelsSurviveExactly) {
  EXPECT_TRUE(rc::check([&] {
    const colmap::TestModel model = any_colmap_model();
    const bool binary = pick(0, 1) == 1;
    const std::string extension = binary ? ".bin" : ".txt";
    model.write(folder.path(), binary);
    return colmap::read_images(folder / ("images" + extension)) == model.images &&
           std::ranges::equal(colmap::read_points(folder / ("points3D" + extension)), model.points,
                              [](Point a, Vec3d b) { return a.position == b.as<float>(); });
  }));
}

TEST_F(Property, DamagedFilesAreReadOrRefusedByName) {
  EXPECT_TRUE(rc::check([&] {
    const auto survives_damage = [&](const char* name, auto read) {
      std::string bytes = read_file(folder / name);
      bytes[pick(0, static_cast<int>(bytes.size()) - 1)] ^= static_cast<char>(1 << pick(0, 7));
      write_file(folder / name, bytes);
      const std::string message = error_of([&] { read(folder / name); });
      return message == "no error" || message.starts_with((folder / name).string());
    };
    write_model(folder / "a.ply", any_splats());
    write_photo(folder / "a.jpg", any_photo());
    write_photo(folder / "a.png", any_photo());
    write_image(folder / "a.npy", Image(2, 2));
    any_colmap_model().write(folder.path(), /*binary=*/true);
    return survives_damage("a.ply", [](const auto& path) { read_model(path); }) &&
           survives_damage("a.jpg", [](const auto& path) { read_photo(path); }) &&
           survives_damage("a.png", [](const auto& path) { read_photo(path); }) &&
           survives_damage("a.npy", read_npy) &&
           survives_damage("cameras.bin", colmap::read_cameras) &&
           survives_damage("images.bin", colmap::read_images) &&
           survives_damage("points3D.bin", colmap::read_points);
  }));
}

TEST_F(Property, UndistortedViewsFillThePhotoWithNoBorder) {
  EXPECT_TRUE(rc::check([&] {
    const auto within = [](double bound) { return bound * pick(-100, 100) / 100; };
    const Lens lens{{200, 150},       200 + within(50),
                    200 + within(50), 100 + within(20),
                    75 + within(20),  {within(0.3), within(0.1), within(0.01), within(0.01)}};
    const Lens pinhole = undistorted(lens).value();
    double margin = 100;
    for (int y = 0; y < 150; ++y) {
      for (int x = 0; x < 200; ++x) {
        const Vec2<double> p = lens.project(pinhole.pinhole_ray(x, y));
        margin = std::min({margin, p.x, p.y, 200 - p.x, 150 - p.y});
      }
    }
    // The outermost pixel centres are half a pixel from the edge.
    return std::abs(margin - 0.5) < 0.01;
  }));
}

}  // namespace
}  // namespace splat
