// Median depth. Each splat has its nearness_plane for a colour. As in blending, a block takes only
// the splats that reach it.

namespace splat::cpu::HWY_NAMESPACE {

struct TileRays {
  TileValues<float> light, sum, median;
  TileValues<int32_t> passed;  // The place in the list after the median splat.
};

// Says whether any of the block's pixels is still open.
inline bool pass_fragments(const Stretch& stretch, const Fragments& fragments, const Area& area,
                           int block, TileRays& rays) {
  const Vec2<Lanes> corner = centre_of_pixel(area.left, area.top);
  bool stays_open = false;
  for (int v = 0; v < kBlockVectors; ++v) {
    const int at = block * kBlockPixels + v * kLanes;
    const Vec3<Lanes> place{corner.x + load(&kPlaces.x[at]), corner.y + load(&kPlaces.y[at]), 1};
    MedianRay<Lanes> ray{load(&rays.light[at]), load(&rays.sum[at]), load(&rays.median[at])};
    auto passed = hn::LoadU(kIntegers, &rays.passed[at]);
    for (size_t k = 0; k < fragments.chosen.size(); ++k) {
      const size_t i = fragments.chosen[k];
      const Lanes nearness = dot(stretch.bells.colour(i), place);
      const Which is_before = ray.light > kMedianLight;
      ray.median = pick(is_before, nearness, ray.median);
      passed = hn::IfThenElse(hn::RebindMask(kIntegers, is_before),
                              hn::Set(kIntegers, stretch.ends[i]), passed);
      ray.add(fragments.alphas[k][v], nearness);
    }
    store(ray.light, &rays.light[at]);
    store(ray.sum, &rays.sum[at]);
    store(ray.median, &rays.median[at]);
    hn::StoreU(passed, kIntegers, &rays.passed[at]);
    stays_open |= any(ray.light > kLastLight);
  }
  return stays_open;
}

HWY_FLATTEN inline void tile_medians(const Tile& tile, const Medians& out) {
  const Pinhole<float>& camera = tile.view.camera;
  const Area area = square_of(camera, kTileSize, tile.index);
  const std::span<const Entry> list = tile.bins.list(tile.index);
  TileRays rays{};
  rays.light.fill(1);
  walk_blocks<Arithmetic::fast>(
      tile, area, [&](const Stretch& stretch, const Fragments& fragments, int block) HWY_ATTR {
        return pass_fragments(stretch, fragments, area, block, rays);
      });
  for_each_run(area, [&](int first, int x, int y, int count) {
    size_t pixel = static_cast<size_t>(y) * camera.width + x;
    for (int at = first; at < first + count; ++at, ++pixel) {
      const MedianRay<float> ray{rays.light[at], rays.sum[at], rays.median[at]};
      out.depths[pixel] = depth_of(ray, camera.fx);
      if (out.splats != nullptr)
        out.splats[pixel] = ray.light > kMedianLight ? kNoSplat : list[rays.passed[at] - 1].splat;
    }
  });
}

}  // namespace splat::cpu::HWY_NAMESPACE
