// Projection and SH, a splat to a lane.

namespace splat::cpu::HWY_NAMESPACE {

static_assert(sizeof(Spot<Lanes>) == kLineFloats * sizeof(Lanes));

// As `project`, with masks for its branches. Fills all but the colour, and gives what is visible.
inline Which project_lanes(const Geometry<Lanes>& splat, const Pinhole<Lanes>& camera,
                           bool antialiased, Spot<Lanes>& spot) {
  const ScreenAxes<Lanes> axes = screen_axes(splat, camera);
  const Conic<Lanes>& covariance = axes.covariance;
  Lanes opacity = sigmoid(splat.opacity_logit);
  if (antialiased) opacity = opacity * blur_compensation(axes);
  const Lanes log_opacity = log(opacity);
  const Lanes sigmas_squared = max(2 * log_opacity - 2 * kLog2MinAlpha / kLog2e, 0);
  const Lanes inverse_xx = 1 / covariance.xx;

  spot.centre = screen_centre(axes, camera);
  spot.peak = kLog2e * log_opacity;
  spot.across = sqrt(kLog2e / 2 * inverse_xx);
  spot.down = sqrt(kLog2e / 2 * axes.conic.yy);
  spot.slope = covariance.xy * inverse_xx;
  spot.depth = axes.point.z;
  spot.reach = {sqrt(sigmas_squared * covariance.xx), sqrt(sigmas_squared * covariance.yy)};
  spot.foot = spot.reach.y * (covariance.xy / covariance.yy);
  spot.conic = axes.conic;
  const Lanes near =
      min(kNearShare * max(axes.scale.x, max(axes.scale.y, axes.scale.z)), kNearPlane);
  return all_of(spot.depth > near, opacity >= kMinAlpha, axes.conic.xx > 0, axes.conic.yy > 0,
                spot.centre.x + spot.reach.x > 0, camera.width > spot.centre.x - spot.reach.x,
                spot.centre.y + spot.reach.y > 0, camera.height > spot.centre.y - spot.reach.y);
}

inline Lanes drawable(const Lanes& colour) {
  return zero_unless(colour > 0, min(colour, std::numeric_limits<float>::max()));
}

HWY_FLATTEN inline double project_batch(const Splats& splats, Batch batch, Projection& view) {
  const Pinhole<Lanes> camera = view.camera.as<Lanes>();
  const Vec3<Lanes> eye = view.camera.position().as<Lanes>();
  Lanes most_pairs = 0;
  for (size_t first = batch.begin; first < batch.end; first += kLanes) {
    const Group group = group_at(first, batch);
    prefetch_geometry(splats, first + kSplatsAhead);
    const Geometry<Lanes> splat = load_geometry(splats, group);
    Spot<Lanes> spot;
    const Which visible =
        all_of(project_lanes(splat, camera, splats.antialiased, spot), first_lanes(group.count));
    const uint32_t bits = bits_of(visible);
    for (int i = 0; i < group.count; ++i) view.visible[first + i] = bits >> i & 1U;
    if (bits == 0) continue;

    ShColumns sh;
    load_sh(splats, group, view.sh_degree, sh);
    const ShBasis<Lanes> basis = sh_basis(splat.mean - eye, view.sh_degree);
    Vec3<Lanes> colour{kColourOffset, kColourOffset, kColourOffset};
    for (int k = 0; k < sh_count(view.sh_degree); ++k) colour += basis[k] * sh[k];
    spot.colour = {drawable(colour.x), drawable(colour.y), drawable(colour.z)};
    write_rows(columns_of(spot), kLineFloats, floats(&view.spots[first]), kLineFloats);

    most_pairs +=
        zero_unless(visible, min(spot.reach.x * (2.0F / kTileSize) + 2, view.tiles_across()) *
                                 min(spot.reach.y * (2.0F / kTileSize) + 2, view.tiles_down()));
  }
  return total_of(most_pairs);
}

}  // namespace splat::cpu::HWY_NAMESPACE
