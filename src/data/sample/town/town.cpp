#include "data/sample/town/town.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <future>

#include "base/files.h"
#include "base/parallel.h"
#include "base/threads.h"
#include "data/sample/cloud_writer.h"
#include "data/sample/town/flight.h"
#include "data/sample/town/pixels.h"
#include "data/sample/town/tracer.h"
#include "data/sample/transforms_writer.h"
#include "formats/images/codecs.h"
#include "formats/images/npy.h"
#include "math/random.h"

namespace splat::sample::town {
namespace {

constexpr size_t kPointsPerView = 300;

std::string photo_name(size_t index) { return fmt::format("images/{:05}.jpg", index); }

Raster<float> depth_from(const Pinhole<float>& camera) {
  Raster<float> depths(camera.width, camera.height);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x)
      depths.at(x, y) = cast({camera.position(), camera.ray_through(x, y) * camera.rotation}).t;
  }
  return depths;
}

// One thread's share: it takes the next photo until none is left.
void take_photos(const fs::path& folder, std::span<const Camera> cameras,
                 const TownOptions& options, std::atomic<size_t>& next) {
  Photo photo(cameras[0].width, cameras[0].height);
  const auto tracer =
      options.card ? make_card_tracer(*options.card, photo.pixels.size()) : make_cpu_tracer();
  std::array<std::future<void>, 4> writes;  // They wait for the disk while the work goes on.
  for (size_t turn = 0, i = next++; i < cameras.size(); ++turn, i = next++) {
    options.before_photo();
    tracer->trace(cameras[i], photo);
    if (options.depth) {
      write_npy((folder / "depth" / photo_name(i)).replace_extension(".npy"),
                depth_from(cameras[i].as<float>()));
    }
    const std::string exif = exif_block(cameras[i], i);
    std::string jpeg = encode_jpeg(photo, {.quality = 92, .full_chroma = false, .exif = exif});
    std::future<void>& write = writes[turn % writes.size()];
    if (write.valid()) write.get();
    write = std::async(std::launch::async, write_file, folder / photo_name(i), std::move(jpeg));
  }
  for (std::future<void>& write : writes) {
    if (write.valid()) write.get();
  }
}

// As in structure from motion, they are densest where most photos look.
std::vector<CloudPoint> points_seen_by(std::span<const Camera> cameras) {
  std::vector<CloudPoint> points(cameras.size() * kPointsPerView);
  parallel_each(points.size(), kPointsPerView, [&](size_t i) {
    const Pinhole<float> camera = cameras[i / kPointsPerView].as<float>();
    const Random random = Random{3}.at(i);
    const Sight sight = look(camera, 2 * camera.cx * random.at(0).uniform(),
                             2 * camera.cy * random.at(1).uniform());
    points[i] = {sight.point, to_rgba8(sight.colour)};
  });
  return points;
}

}  // namespace

void write_files(const fs::path& folder, const TownOptions& options) {
  const std::vector<Camera> cameras = plan_flight(options.views, options.width);
  make_folder(folder / "images");
  if (options.depth) make_folder(folder / "depth/images");
  std::atomic<size_t> next = 0;
  parallel_each(std::min(thread_count(), options.views), [&](size_t /*worker*/) {
    try {
      take_photos(folder, cameras, options, next);
    } catch (...) {
      next = cameras.size();
      throw;
    }
  });
  write_file(folder / "points.ply", cloud_ply(points_seen_by(cameras)));
  std::vector<std::string> frames(cameras.size());
  for (size_t i = 0; i < frames.size(); ++i) frames[i] = frame_json(photo_name(i), cameras[i]);
  const std::string more = fmt::format(R"(, "w": {}, "h": {}, "ply_file_path": "points.ply")",
                                       cameras[0].width, cameras[0].height);
  // The poses come last, so a folder that has them is whole.
  write_file(folder / "transforms.json", transforms_json(field_of_view(), frames, more));
}

}  // namespace splat::sample::town
