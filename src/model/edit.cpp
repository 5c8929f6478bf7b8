#include "model/edit.h"

#include <algorithm>
#include <numbers>
#include <span>

#include "base/parallel.h"
#include "base/ranges.h"
#include "math/morton.h"
#include "math/srgb.h"
#include "model/packing.h"

namespace splat {
namespace {

// Visits each array of `splats`, with its twin in `other` and the entries that a splat has in it.
template <class Visit>
void for_each_array(Splats& splats, const Splats& other, const Visit& visit) {
  visit(splats.means, other.means, 1);
  visit(splats.log_scales, other.log_scales, 1);
  visit(splats.rotations, other.rotations, 1);
  visit(splats.opacity_logits, other.opacity_logits, 1);
  visit(splats.sh, other.sh, sh_count(splats.sh_degree));
}

// Negative for a mirror, which is a rotation followed by p → -p.
double signed_scale(const Mat3<double>& m) { return std::cbrt(dot(m.x, cross(m.y, m.z))); }

Quat<double> product(Quat<double> a, Quat<double> b) {
  return {
      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
      a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

struct ShTerm {
  int to, from;
  float weight;
};

// The basis is orthonormal, so the weight is the integral of basis[to](linear · d) · basis[from](d)
// over the sphere. Four Gauss-Legendre rings of eight points give it exactly up to degree 3.
std::vector<ShTerm> sh_terms(const Mat3<double>& linear, int degree) {
  constexpr std::array<std::array<double, 2>, 4> kRings{{{-0.8611363115940526, 0.3478548451374538},
                                                         {-0.3399810435848563, 0.6521451548625461},
                                                         {0.3399810435848563, 0.6521451548625461},
                                                         {0.8611363115940526, 0.3478548451374538}}};
  constexpr int kRingPoints = 8;
  constexpr double kStep = 2 * std::numbers::pi / kRingPoints;
  std::array<ShBasis<double>, kMaxShCount> weights{};
  for (const auto& [z, share] : kRings) {
    for (int point = 0; point < kRingPoints; ++point) {
      const double radius = std::sqrt(1 - z * z);
      const Vec3d d{radius * std::cos(point * kStep), radius * std::sin(point * kStep), z};
      const ShBasis<double> before = sh_basis(d, degree);
      const ShBasis<double> after = sh_basis(linear * d, degree);
      for (int to = 0; to < kMaxShCount; ++to) {
        for (int from = 0; from < kMaxShCount; ++from) {
          weights[to][from] += share * kStep * after[to] * before[from];
        }
      }
    }
  }
  std::vector<ShTerm> terms;
  for (int to = 0; to < kMaxShCount; ++to) {
    for (int from = 0; from < kMaxShCount; ++from) {
      const double weight = weights[to][from];
      if (std::abs(weight) > 1e-9) terms.push_back({to, from, static_cast<float>(weight)});
    }
  }
  return terms;
}

}  // namespace

Quat<double> quaternion_of(const Mat3<double>& m, double scale) {
  // Each row is a multiple of the quaternion. The one with the largest diagonal is the most exact.
  const Vec3d skew{m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y};
  const Vec3d sum{m.z.y + m.y.z, m.x.z + m.z.x, m.y.x + m.x.y};
  const std::array<std::array<double, 4>, 4> rows{
      {{scale + m.x.x + m.y.y + m.z.z, skew.x, skew.y, skew.z},
       {skew.x, scale + m.x.x - m.y.y - m.z.z, sum.z, sum.y},
       {skew.y, sum.z, scale - m.x.x + m.y.y - m.z.z, sum.x},
       {skew.z, sum.y, sum.x, scale - m.x.x - m.y.y + m.z.z}}};
  const auto best = std::ranges::max({0, 1, 2, 3}, {}, [&](int i) { return std::abs(rows[i][i]); });
  const auto [w, x, y, z] = rows[best];
  const Quat<double> q{w / scale, x / scale, y / scale, z / scale};
  return inverse_length(q) * q;
}

bool is_finite(const Splats& splats, size_t i) {
  // Zero times a value is zero unless the value is not finite.
  const auto [mean, log_scale, q, opacity_logit] = splats.geometry(i);
  Vec3f zero = 0.0F * mean + 0.0F * log_scale + 0.0F * Vec3f{q.x, q.y, q.z} +
               0.0F * Vec3f{q.w, opacity_logit, 0};
  for (const Vec3f& coefficient : sh_of(splats, i)) zero += 0.0F * coefficient;
  return zero == Vec3f{};
}

void keep_if(Splats& splats, const std::function<bool(size_t)>& keep) {
  std::vector<char> kept(splats.size());
  parallel_each(kept.size(), [&](size_t i) { kept[i] = static_cast<char>(keep(i)); });
  const size_t first_gap = std::ranges::find(kept, 0) - kept.begin();
  for_each_array(splats, splats, [&](auto& values, const auto& /*twin*/, size_t each) {
    size_t count = first_gap;
    for (size_t i = first_gap; i < kept.size(); ++i) {
      if (kept[i] != 0) std::copy_n(&values[i * each], each, &values[count++ * each]);
    }
    values.resize(count * each);
  });
}

Splats gathered(const Splats& splats, std::span<const uint32_t> indices) {
  Splats some(indices.size(), splats.sh_degree);
  some.antialiased = splats.antialiased;
  for_each_array(some, splats, [&](auto& values, const auto& twin, size_t each) {
    for (size_t k = 0; k < indices.size(); ++k)
      std::copy_n(&twin[indices[k] * each], each, &values[k * each]);
  });
  return some;
}

std::vector<uint32_t> part_of(const Splats& splats, SkyMark sky, bool is_sky) {
  std::vector<uint32_t> indices;
  for (uint32_t i = 0; i < splats.size(); ++i) {
    if (sky.holds(splats.means[i]) == is_sky) indices.push_back(i);
  }
  return indices;
}

void drop_sky(Splats& splats, SkyMark sky) {
  keep_if(splats, [&](size_t i) { return !sky.holds(splats.means[i]); });
}

void set_sh_degree(Splats& splats, int degree) {
  if (degree == splats.sh_degree) return;
  const size_t each = sh_count(degree);
  const size_t shared = sh_count(std::min(degree, splats.sh_degree));
  std::vector<Vec3f> sh(splats.size() * each);
  parallel_each(splats.size(),
                [&](size_t i) { std::copy_n(sh_of(splats, i).begin(), shared, &sh[i * each]); });
  splats.sh = std::move(sh);
  splats.sh_degree = degree;
}

void encode_as_srgb(Splats& splats) {
  const size_t count = sh_count(splats.sh_degree);
  parallel_each(splats.size(), [&](size_t i) {
    for (const auto channel : {&Vec3f::x, &Vec3f::y, &Vec3f::z}) {
      float& dc = splats.sh[i * count].*channel;
      const double light = kColourOffset + kShConstant * dc;
      const double encoded = srgb_of(light);
      const double slope = light <= kSrgbToe ? 12.92 : (encoded + 0.055) / (2.4 * light);
      dc = static_cast<float>((encoded - kColourOffset) / kShConstant);
      for (size_t k = 1; k < count; ++k)
        splats.sh[i * count + k].*channel *= static_cast<float>(slope);
    }
  });
}

void reserve(Splats& splats, size_t count) {
  for_each_array(splats, splats, [&](auto& values, const auto& /*twin*/, size_t each) {
    values.reserve(count * each);
  });
}

void append(Splats& splats, const Splats& more) {
  for_each_array(splats, more, [](auto& values, const auto& twin, size_t /*each*/) {
    values.insert(values.end(), twin.begin(), twin.end());
  });
}

void merge(Splats& splats, Splats more) {
  const int degree = std::max(splats.sh_degree, more.sh_degree);
  set_sh_degree(more, degree);
  set_sh_degree(splats, degree);
  if (splats.size() == 0) std::swap(splats, more);
  append(splats, more);
}

void flatten(Splats& splats) {
  constexpr float kLogThinness = 8;
  for (Vec3f& log_scale : splats.log_scales) {
    log_scale.z = lesser(log_scale.x, log_scale.y) - kLogThinness;
  }
}

bool is_similarity(const Mat3<double>& linear) {
  const double scale = signed_scale(linear);
  const auto unit = [&](Vec3d row) { return std::abs(length(row) / std::abs(scale) - 1) < 1e-4; };
  const auto square = [&](Vec3d a, Vec3d b) { return std::abs(dot(a, b)) < 1e-3 * scale * scale; };
  const auto& [x, y, z] = linear;
  return unit(x) && unit(y) && unit(z) && square(x, y) && square(y, z) && square(z, x);
}

void transform(Splats& splats, const Mat3<double>& linear, Vec3d shift) {
  const double scale = signed_scale(linear);
  const auto growth = static_cast<float>(std::log(std::abs(scale)));
  const Quat<double> turn = quaternion_of(linear, scale);
  const std::vector<ShTerm> terms = sh_terms(linear, splats.sh_degree);
  parallel_each(splats.size(), [&](size_t i) {
    splats.means[i] = (linear * splats.means[i].as<double>() + shift).as<float>();
    splats.log_scales[i] += {growth, growth, growth};
    splats.rotations[i] = product(turn, unit_rotation(splats.rotations[i])).as<float>();
    const std::span<Vec3f> sh = sh_of(splats, i);
    std::array<Vec3f, kMaxShCount> turned{};
    for (const ShTerm& term : terms) turned[term.to] += term.weight * sh[term.from];
    std::copy_n(turned.begin(), sh.size(), sh.begin());
  });
}

Mat3<double> upright_from(Vec3d up) {
  const Vec3d from = normalized(up);
  const Quat<double> halfway{1 - from.y, from.z, 0, -from.x};
  // From +Y every half turn about a level axis is as short.
  return rotation_matrix(halfway.w > 1e-12 ? halfway : Quat<double>{0, 1, 0, 0});
}

std::vector<uint32_t> spatial_order(const Splats& splats) {
  Bounds bounds;
  for (const Vec3f& mean : splats.means) bounds.include(mean);
  return spatial_order(splats.means, bounds);
}

std::vector<uint32_t> spatial_order(std::span<const Vec3f> points, const Bounds& bounds) {
  constexpr int kBits = 21;
  constexpr size_t kGrain = 32768;
  std::vector<std::pair<uint64_t, uint32_t>> keys(points.size());
  parallel_each(keys.size(), kGrain, [&](size_t i) {
    const auto [x, y, z] = bounds.fraction(points[i]);
    keys[i] = {spread_bits(to_unorm(x, kBits)) | spread_bits(to_unorm(y, kBits)) << 1 |
                   spread_bits(to_unorm(z, kBits)) << 2,
               i};
  });
  std::ranges::sort(keys);
  return mapped(keys, [](const auto& key) { return key.second; });
}

}  // namespace splat
