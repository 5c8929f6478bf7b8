#include "data/sample/outdoor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "data/sample/cameras.h"
#include "data/sample/cloud_writer.h"
#include "data/sample/coverage.h"
#include "data/sample/nuisances.h"
#include "data/sample/outdoor_scene.h"
#include "data/sample/transforms_writer.h"
#include "formats/images/image_io.h"
#include "formats/images/npy.h"

namespace splat::sample {
namespace {

constexpr int kWalkPhotos = 56;
constexpr int kHeldOutEvery = 7;
constexpr int kViewsEachWay = 4;  // From above, and from afar.

struct Take {
  std::string name;  // Its path, with no extension.
  Camera camera;     // The true one.
  Flaws flaws{};
};

struct Takes {
  std::vector<Take> train, held_out, off_path;
};

Takes plan_takes(const OutdoorOptions& options) {
  Takes takes;
  for (int i = 0; i < kWalkPhotos; ++i) {
    const bool is_held_out = i % kHeldOutEvery == kHeldOutEvery / 2;
    (is_held_out ? takes.held_out : takes.train)
        .push_back({fmt::format("{}/{:02}", is_held_out ? "test" : "train", i),
                    walking_camera(static_cast<double>(i) / kWalkPhotos, options.width)});
  }
  for (int i = 0; i < kViewsEachWay; ++i) {
    const double turn = (i + 0.5) / kViewsEachWay;
    takes.off_path.push_back(
        {fmt::format("off_path/above_{}", i), camera_above(turn - 0.08, options.width)});
    takes.off_path.push_back({fmt::format("off_path/far_{}", i), far_camera(turn, options.width)});
  }
  const auto flaws = draw_flaws(mapped(takes.train, &Take::camera), options.nuisances);
  for (size_t i = 0; i < flaws.size(); ++i) takes.train[i].flaws = flaws[i];
  return takes;
}

std::string mask_path(const Take& take) { return "masks/" + take.name + ".png"; }

Photo picture_of(const Mask& mask) {
  Photo picture(mask.width, mask.height);
  picture.pixels =
      mapped(mask.pixels, [](float counts) { return to_rgba8({counts, counts, counts}); });
  return picture;
}

CloudPoint in_srgb(const SeedPoint& point) { return {point.position, to_srgb(point.light)}; }

std::string truth_json(std::span<const Take> takes) {
  const auto triple = [](Vec3f v) { return fmt::format("[{}, {}, {}]", v.x, v.y, v.z); };
  const auto photo = [&](const Take& take) {
    return fmt::format(
        R"(    {{"name": "{}.png", "gain": {}, "vignetting": {}, "passers_by": [{}], "transform_matrix": {}}})",
        take.name, triple(take.flaws.gain), take.flaws.vignetting,
        fmt::join(mapped(take.flaws.passers_by, triple), ", "), matrix_json(take.camera));
  };
  return fmt::format("{{\n  \"version\": 1,\n  \"photos\": [\n{}\n  ]\n}}\n",
                     fmt::join(mapped(takes, photo), ",\n"));
}

std::string stated_frame(const Take& take) {
  return frame_json(take.name + ".png", take.camera.moved(take.flaws.turn, {}));
}

std::string masked_frame(const Take& take) {
  return frame_json(take.name + ".png", take.camera,
                    fmt::format(R"(, "mask_path": "./{}")", mask_path(take)));
}

}  // namespace

void write_outdoor_files(const fs::path& folder, const OutdoorOptions& options) {
  const Takes takes = plan_takes(options);
  const Scene scene(outdoor_things());
  const Coverage coverage(scene, mapped(takes.train, &Take::camera));
  for (const char* name :
       {"train", "test", "off_path", "masks/off_path", "depth/test", "depth/off_path"}) {
    make_folder(folder / name);
  }
  if (options.depth) make_folder(folder / "depth/train");
  const auto write_photos = [&](const std::vector<Take>& split) {
    parallel_each(split.size(), [&](size_t i) {
      options.before_photo();
      const auto& [name, camera, flaws] = split[i];
      write_photo(folder / (name + ".png"), take_photo(scene, camera, flaws));
      if (options.depth || &split != &takes.train)
        write_npy(folder / "depth" / (name + ".npy"), scene.depth(camera));
      if (&split == &takes.off_path)
        write_photo(folder / mask_path(split[i]), picture_of(coverage.mask(camera)));
    });
  };
  write_photos(takes.train);
  write_photos(takes.held_out);
  write_photos(takes.off_path);
  write_file(folder / "points.ply", cloud_ply(mapped(coverage.points(), in_srgb)));
  write_file(folder / "truth.json", truth_json(takes.train));
  write_file(folder / "transforms_val.json",
             transforms_json(kOutdoorFieldOfView, mapped(takes.off_path, masked_frame)));
  write_file(folder / "transforms_test.json",
             transforms_json(kOutdoorFieldOfView, mapped(takes.held_out, stated_frame)));
  // This makes the folder a dataset, so it comes last.
  write_file(folder / "transforms_train.json",
             transforms_json(kOutdoorFieldOfView, mapped(takes.train, stated_frame),
                             R"(, "ply_file_path": "points.ply")"));
}

}  // namespace splat::sample
