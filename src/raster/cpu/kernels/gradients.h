// From the sums of a splat's pairs back to its parameters, a splat to a lane.

namespace splat::cpu::HWY_NAMESPACE {

inline constexpr int kSumsFloats = sizeof(BlendSums<float>) / sizeof(float);

// What the view tells a group. Sets of its splats are bits.
struct Findings {
  static constexpr size_t kLinesAhead = 64;

  std::array<SumsLine, PairSums::kNobody + 1> lines;  // By lane; the last takes the stale ones.
  Group group;
  uint32_t visible;
  uint32_t painted = 0;

  // One loop over all pairs, since a loop for each splat would end in a misprediction.
  Findings(const Backward& from, Group splats)
      : group(splats), visible(visible_in(from.view, splats)) {
    // GCC would clear the whole array with a string instruction, which is slow to start.
#pragma GCC unroll 32
    for (int k = 0; k < kLanes * kLineFloats; k += kLanes) store(0, floats(lines.data()) + k);
    lines.back() = {};
    const std::span<const SumsLine> pairs = from.sums.lines;
    const uint8_t* owners = from.sums.owners.data();
    const size_t end = from.sums.first[group.first + group.count];
    uint32_t found = 0;
    for (size_t pair = from.sums.first[group.first]; pair < end; ++pair) {
      __builtin_prefetch(&pairs[std::min(pair + kLinesAhead, pairs.size() - 1)]);
      const uint32_t lane = owners[pair] & (PairSums::kNobody | (kLanes - 1));
#pragma GCC unroll 4
      for (int k = 0; k < kSumsFloats; k += kLanes) {
        float* total = &lines[lane].values[k];
        store(load(total) + load(&pairs[pair].values[k]), total);
      }
      found |= 1U << lane;
    }
    painted = found & visible;
  }

  [[nodiscard]] BlendSums<float> sums(int i) const {
    BlendSums<float> sums;
    std::memcpy(&sums, &lines[i], sizeof(sums));
    return sums;
  }
};

inline Geometry<Lanes> pick(Which which, const Geometry<Lanes>& yes, const Geometry<Lanes>& no) {
  const Quat<Lanes>& a = yes.rotation;
  const Quat<Lanes>& b = no.rotation;
  return {
      pick(which, yes.mean, no.mean),
      pick(which, yes.log_scale, no.log_scale),
      {pick(which, a.w, b.w), pick(which, a.x, b.x), pick(which, a.y, b.y), pick(which, a.z, b.z)},
      pick(which, yes.opacity_logit, no.opacity_logit)};
}

// project_backward branches on whether a splat lies beyond the frustum's margin. These are the
// splats that are safely within it.
inline Which within_margin(const Vec2<Lanes>& centre, const Pinhole<float>& camera) {
  constexpr float kFromMiddle = 0.5 + 0.9 * kFrustumMargin;
  const auto width = static_cast<float>(camera.width);
  const auto height = static_cast<float>(camera.height);
  return all_of(kFromMiddle * width > abs(centre.x - width / 2),
                kFromMiddle * height > abs(centre.y - height / 2));
}

HWY_NOINLINE inline Geometry<float> lone_backward(const Backward& from, const Findings& findings,
                                                  int i) {
  const size_t splat = findings.group.first + i;
  return project_backward(from.splats.geometry(splat), from.view.camera,
                          fragment_alpha_backward(from.view.spots[splat].conic, findings.sums(i)),
                          from.splats.antialiased);
}

// Zero for splats that painted nothing.
struct SpotGradient {
  Geometry<Lanes> geometry;  // Without what the colour's direction adds to the mean's.
  Vec3<Lanes> colour;
};

HWY_NOINLINE HWY_FLATTEN inline void spot_backward(const Backward& from, const Findings& findings,
                                                   const Geometry<Lanes>& splat,
                                                   SpotGradient& grad) {
  grad.geometry.mean = grad.geometry.log_scale = grad.colour = {0, 0, 0};
  grad.geometry.rotation = {0, 0, 0, 0};
  grad.geometry.opacity_logit = 0;
  if (findings.painted == 0) return;
  const size_t first = findings.group.first;
  Spot<Lanes> spot;
  read_spots(from.view, first, spot);
  struct {
    BlendSums<Lanes> sums;
    std::array<Lanes, kLineFloats - kSumsFloats> padding;
  } line;
  read_lines(floats(findings.lines.data()), kSumsFloats, columns_of(line));
  const BlendSums<Lanes>& sums = line.sums;
  grad.colour = {zero_unless(spot.colour.x > 0, sums.grad_colour.x),
                 zero_unless(spot.colour.y > 0, sums.grad_colour.y),
                 zero_unless(spot.colour.z > 0, sums.grad_colour.z)};

  const uint32_t plain = findings.painted & bits_of(within_margin(spot.centre, from.view.camera));
  if (plain != 0) {
    // The other lanes borrow a position, so that all take the same branch.
    Geometry<Lanes> placed = splat;
    placed.mean = pick(lanes_of(plain), splat.mean,
                       from.splats.means[first + std::countr_zero(plain)].as<Lanes>());
    grad.geometry =
        pick(lanes_of(plain),
             project_backward(placed, from.view.camera.as<Lanes>(),
                              fragment_alpha_backward(spot.conic, sums), from.splats.antialiased),
             {});
  }
  for (const int i : SetBits{findings.painted & ~plain}) {
    grad.geometry =
        pick(lanes_of(1U << i), converted<Lanes>(lone_backward(from, findings, i)), grad.geometry);
  }
  for (const int i : SetBits{from.surface.empty() ? 0 : findings.painted}) {
    const Geometry<Lanes> surface = converted<Lanes>(from.surface[first + i].geometry);
    grad.geometry = sum_of(grad.geometry, pick(lanes_of(1U << i), surface, {}));
  }
}

struct GroupGradient {
  Geometry<Lanes> geometry;
  Vec3<Lanes> colour;
  ShBasis<Lanes> basis;
};

// A row for each splat, of which the bands of `degree` are set: the basis times `colour`, but
// `constant` for the first.
struct ShRows {
  alignas(64) std::array<std::array<float, kShFloats>, kLanes> of;

  ShRows(const Vec3<Lanes>& constant, const ShBasis<Lanes>& basis, const Vec3<Lanes>& colour,
         int degree) {
    ShColumns sh;
    sh[0] = constant;
    for (int k = 1; k < kMaxShCount; ++k) sh[k] = basis[k] * colour;
    write_rows(columns_of(sh), 3 * sh_count(degree), floats(of.data()), kShFloats);
  }
  ShRows(const GroupGradient& grad, int degree)
      : ShRows(grad.basis[0] * grad.colour, grad.basis, grad.colour, degree) {}
};

HWY_NOINLINE HWY_FLATTEN inline void group_backward(const Backward& from, const Findings& findings,
                                                    const Geometry<Lanes>& splat,
                                                    GroupGradient& out) {
  SpotGradient grad;
  spot_backward(from, findings, splat, grad);
  const int degree = from.view.sh_degree;
  const Which painted = lanes_of(findings.painted);
  const Vec3<Lanes> offset =
      pick(painted, splat.mean - from.view.camera.position().as<Lanes>(), {0, 0, 1});
  ShColumns sh;
  out.geometry = grad.geometry;
  if (degree > 0) {
    load_sh(from.splats, findings.group, degree, sh);
    ShBasis<Lanes> grad_basis{};
    for (int k = 1; k < sh_count(degree); ++k) grad_basis[k] = dot(grad.colour, sh[k]);
    out.geometry.mean += pick(painted, sh_basis_backward(offset, degree, grad_basis), {});
  }
  out.colour = grad.colour;
  out.basis = sh_basis(offset, degree);
}

HWY_FLATTEN inline PoseGradient<double> batch_pose_gradient(const Backward& from, Batch batch) {
  PoseGradient<Lanes> sum{};
  for (size_t first = batch.begin; first < batch.end; first += kLanes) {
    const Findings findings(from, group_at(first, batch));
    if (findings.painted == 0) continue;
    const Geometry<Lanes> splat = load_geometry(from.splats, findings.group);
    SpotGradient grad;
    spot_backward(from, findings, splat, grad);
    const PoseGradient<Lanes> part =
        pose_backward(splat, from.view.camera.as<Lanes>(), grad.geometry);
    sum.turn += pick(lanes_of(findings.painted), part.turn, {});
    sum.shift += part.shift;
  }
  return {{total_of(sum.turn.x), total_of(sum.turn.y), total_of(sum.turn.z)},
          {total_of(sum.shift.x), total_of(sum.shift.y), total_of(sum.shift.z)}};
}

HWY_FLATTEN inline void batch_gradients(const Backward& from, Batch batch, Splats& out) {
  for (size_t first = batch.begin; first < batch.end; first += kLanes) {
    const Findings findings(from, group_at(first, batch));
    if (findings.painted == 0) continue;
    GroupGradient grad;
    group_backward(from, findings, load_geometry(from.splats, findings.group), grad);
    GeometryRows rows;
    store_geometry(grad.geometry, rows);
    const auto arrays = geometry_arrays(out, first);
    for (size_t i = 0; i < arrays.size(); ++i) {
      std::copy_n(rows[i].begin(), findings.group.count * kGeometryWidths[i], arrays[i]);
    }
    const ShRows sh(grad, from.view.sh_degree);
    for (const int i : SetBits{findings.painted}) {
      std::copy_n(sh.of[i].begin(), 3 * sh_count(from.view.sh_degree),
                  floats(&out.sh[(first + i) * sh_count(out.sh_degree)]));
    }
  }
}

}  // namespace splat::cpu::HWY_NAMESPACE
