#include "train/training_views.h"

#include "base/parallel.h"
#include "data/downscale.h"
#include "data/photo_source.h"
#include "math/random.h"
#include "math/standard.h"

namespace splat {

std::vector<View> with_coarse_levels(const std::vector<View>& views, int levels) {
  std::vector<View> all = views;
  all.resize(views.size() * (levels + 1));
  parallel_each(views.size(), [&](size_t first) {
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
  for_each_photo(dataset.train, [&](size_t i) {
    const View& view = dataset.train[i];
    const Checksums sums = checksums_of(view);
    keys[i] = checksum<Camera>({&view.camera, 1}) << 32 | sums.photo;
    if (view.masked()) keys[i] = mix_bits(keys[i]) ^ sums.mask;
  });
  uint64_t key = checksum<Point>(dataset.points);
  for (const uint64_t part : keys) key = mix_bits(key ^ part);
  return key;
}

}  // namespace splat
