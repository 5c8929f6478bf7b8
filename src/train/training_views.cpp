#include "train/training_views.h"

#include <zlib.h>

#include <span>

#include "base/parallel.h"
#include "data/downscale.h"
#include "math/random.h"
#include "math/standard.h"

namespace splat {
namespace {

template <class T>
uint64_t checksum(std::span<const T> values) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
}

}  // namespace

std::vector<View> with_coarse_levels(const std::vector<View>& views, int levels) {
  std::vector<View> all = views;
  all.resize(views.size() * (levels + 1));
  parallel_each(views.size(), 1, [&](size_t first) {
    for (size_t i = first + views.size(); i < all.size(); i += views.size()) {
      const View& finer = all[i - views.size()];
      const bool halves = lesser(finer.camera.width, finer.camera.height) >= 2 * kTileSize;
      all[i] = downscale(finer, halves ? 2 : 1);
    }
  });
  return all;
}

uint64_t training_key(const Dataset& dataset) {
  std::vector<uint64_t> keys(dataset.train.size());
  parallel_each(keys.size(), 1, [&](size_t i) {
    const View& view = dataset.train[i];
    keys[i] = checksum<Camera>({&view.camera, 1}) << 32 | checksum<Rgba8>(view.photo->pixels);
    if (view.mask) keys[i] = mix_bits(keys[i]) ^ checksum<uint8_t>(view.mask->pixels);
  });
  uint64_t key = checksum<Point>(dataset.points);
  for (const uint64_t part : keys) key = mix_bits(key ^ part);
  return key;
}

}  // namespace splat
