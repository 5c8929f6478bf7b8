// SIFT in plain loops and double precision, with no choice among the blobs. It takes only the
// sizes and thresholds from sift.h.
#pragma once

#include <algorithm>
#include <numbers>
#include <numeric>

#include "sfm/features/sift.h"

namespace splat::test::plain_sift {

namespace sift = sfm::sift;
using Grey = Raster<double>;
inline constexpr double kTurn = 2 * std::numbers::pi;

template <class Value>
Grey tabulate(int width, int height, const Value& value) {
  Grey image(width, height);
  for (int i = 0; i < width * height; ++i) image.pixels[i] = value(i % width, i / width);
  return image;
}

// Samples are at whole numbers, and the outermost go on forever.
inline double sample(const Grey& image, double x, double y) {
  x = std::clamp(x, 0.0, image.width - 1.0);
  y = std::clamp(y, 0.0, image.height - 1.0);
  const int column = std::min(static_cast<int>(x), image.width - 2);
  const int row = std::min(static_cast<int>(y), image.height - 2);
  const auto along = [&](int at) {
    return std::lerp(image.at(column, at), image.at(column + 1, at), x - column);
  };
  return std::lerp(along(row), along(row + 1), y - row);
}

inline double bell(double distance, double sigma) {
  return std::exp(-distance * distance / (2 * sigma * sigma));
}

inline Grey blurred(Grey image, double variance, int radius) {
  std::vector<double> taps;
  for (int i = -radius; i <= radius; ++i) taps.push_back(bell(i, std::sqrt(variance)));
  const double total = std::reduce(taps.begin(), taps.end());
  for (int pass = 0; pass < 2; ++pass) {  // Each also transposes.
    image = tabulate(image.height, image.width, [&](int y, int x) {
      double sum = 0;
      for (int i = -radius; i <= radius; ++i) {
        sum += taps[i + radius] * image.at(std::clamp(x + i, 0, image.width - 1), y);
      }
      return sum / total;
    });
  }
  return image;
}

struct Spot {
  double x, y, sigma;
};

// Calls `visit(u, v, length, turns)` for each gradient of a patch, with u and v from -7 to 7.
template <class Visit>
void each_gradient(const Grey& image, Spot spot, double step, double turns, const Visit& visit) {
  const double c = step * spot.sigma * std::cos(kTurn * turns);
  const double s = step * spot.sigma * std::sin(kTurn * turns);
  for (int v = -7; v <= 7; ++v) {
    for (int u = -7; u <= 7; ++u) {
      const auto at = [&](double du, double dv) {
        return sample(image, spot.x + (u + du) * c - (v + dv) * s,
                      spot.y + (u + du) * s + (v + dv) * c);
      };
      const double x = at(0.5, -0.5) + at(0.5, 0.5) - at(-0.5, -0.5) - at(-0.5, 0.5);
      const double y = at(-0.5, 0.5) + at(0.5, 0.5) - at(-0.5, -0.5) - at(0.5, -0.5);
      visit(u, v, std::hypot(x, y), std::atan2(y, x) / kTurn);
    }
  }
}

inline double tent(double distance) { return std::max(1 - std::abs(distance), 0.0); }

inline std::vector<double> orientations(const Grey& image, Spot spot) {
  constexpr int kBins = sift::kDirections;
  std::array<double, kBins> votes{};
  each_gradient(image, spot, sift::kOrientingStep, 0,
                [&](int u, int v, double length, double turns) {
                  const double vote = length * bell(std::hypot(u, v) * sift::kOrientingStep, 1.5);
                  const int below = static_cast<int>(std::floor(turns * kBins));
                  for (const int bin : {below, below + 1})
                    votes[(bin + kBins) % kBins] += vote * tent(turns * kBins - bin);
                });
  for (int pass = 0; pass < 3; ++pass) {
    const auto rough = votes;
    for (int i = 0; i < kBins; ++i) {
      votes[i] = rough[(i + kBins - 1) % kBins] + 2 * rough[i] + rough[(i + 1) % kBins];
    }
  }
  std::vector<std::pair<double, double>> peaks;
  for (int i = 0; i < kBins; ++i) {
    const double before = votes[(i + kBins - 1) % kBins];
    const double after = votes[(i + 1) % kBins];
    if (votes[i] <= std::max(before, after)) continue;
    peaks.emplace_back(votes[i],
                       (i + (after - before) / (4 * votes[i] - 2 * (before + after))) / kBins);
  }
  std::ranges::sort(peaks, std::greater());
  if (peaks.size() > 1 && peaks[1].first > sift::kSecondPeak * peaks[0].first) {
    return {peaks[0].second, peaks[1].second};
  }
  return {peaks.at(0).second};
}

inline sfm::Descriptor descriptor(const Grey& image, Spot spot, double orientation) {
  std::array<double, 128> sums{};
  each_gradient(image, spot, 1, orientation, [&](int u, int v, double length, double turns) {
    for (int bin = 0; bin < 16; ++bin) {
      const int row = bin / 4;
      const double weight = tent(u / 3.0 + 1.5 - bin % 4) * tent(v / 3.0 + 1.5 - row);
      for (int i = 0; i < 8 && weight > 0; ++i) {
        sums[8 * bin + i] +=
            length * weight * bell(u, 6) * bell(v, 6) * tent(std::remainder(8 * turns - i, 8));
      }
    }
  });
  const double norm = std::sqrt(std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0));
  for (double& sum : sums) sum = std::min<double>(sum, sift::kMostShare * norm);
  const double total = std::reduce(sums.begin(), sums.end());
  sfm::Descriptor bytes;
  std::ranges::transform(sums, bytes.begin(), [&](double sum) {
    return std::lround(sfm::kDescriptorNorm * std::sqrt(sum / total));
  });
  return bytes;
}

using Cube = std::array<double, 27>;
using Triple = std::array<double, 3>;

// Of Lagrange's polynomial through the cube, once along each of the axes named.
inline double derivative(const Cube& cube, Triple at, std::initializer_list<int> axes) {
  std::array<Triple, 3> weights;
  for (int axis = 0; axis < 3; ++axis) {
    const double t = at[axis];
    const std::array<Triple, 3> orders{
        {{t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2}, {t - 0.5, -2 * t, t + 0.5}, {1, -2, 1}}};
    weights[axis] = orders[std::ranges::count(axes, axis)];
  }
  double sum = 0;
  for (int i = 0; i < 27; ++i)
    sum += weights[0][i % 3] * weights[1][i / 3 % 3] * weights[2][i / 9] * cube[i];
  return sum;
}

inline Triple newton_step(const Cube& cube, Triple at) {
  std::array<std::array<double, 4>, 3> rows{};
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) rows[a][b] = derivative(cube, at, {a, b});
    rows[a][3] = derivative(cube, at, {a});
  }
  for (int pivot = 0; pivot < 3; ++pivot) {
    for (const int row : {(pivot + 1) % 3, (pivot + 2) % 3}) {
      const double factor = rows[row][pivot] / rows[pivot][pivot];
      for (int k = 0; k < 4; ++k) rows[row][k] -= factor * rows[pivot][k];
    }
  }
  for (int a = 0; a < 3; ++a) at[a] -= rows[a][3] / rows[a][a];
  return at;
}

inline std::optional<Spot> spot_at(const std::vector<Grey>& levels, int x, int y, int level) {
  const auto difference = [&](int i) {
    const auto in = [&](int at) { return levels[at].at(x + i % 3 - 1, y + i / 3 % 3 - 1); };
    return in(level + i / 9) - in(level + i / 9 - 1);
  };
  const double centre = difference(13);
  if (std::abs(centre) <= sift::kLeastContrast) return {};
  Cube cube;
  for (int i = 0; i < 27; ++i) {
    cube[i] = difference(i);
    if (i != 13 && (centre - cube[i]) * centre <= 0) return {};
  }
  const double xx = derivative(cube, {}, {0, 0});
  const double yy = derivative(cube, {}, {1, 1});
  const double mean = std::abs(xx + yy) / 2;
  const double spread = std::hypot((xx - yy) / 2, derivative(cube, {}, {0, 1}));
  if (mean + spread >= sift::kEdgeRatio * (mean - spread)) return {};
  Triple offset{};
  for (int step = 0; step < sift::kNewtonSteps; ++step) offset = newton_step(cube, offset);
  if (!std::ranges::all_of(offset, [](double t) { return std::abs(t) < 1; })) return {};
  return Spot{x + offset[0], y + offset[1], 1.6 * std::exp2((level + offset[2]) / 3)};
}

// Of an opaque picture.
inline std::vector<sift::Feature> features(const Photo& photo) {
  const Grey grey = tabulate(photo.width, photo.height, [&](int x, int y) {
    const Rgba8 pixel = photo.at(x, y);
    return (54 * pixel.r + 183 * pixel.g + 19 * pixel.b) / 256.0;
  });
  const int zoom = std::max(photo.width, photo.height) <= sift::kMostDoubled ? 2 : 1;
  Grey base = tabulate(zoom * photo.width, zoom * photo.height, [&](int x, int y) {
    return sample(grey, (x + 0.5) / zoom - 0.5, (y + 0.5) / zoom - 0.5);
  });
  const auto variance = [](int level) { return std::pow(1.6 * std::exp2(level / 3.0), 2); };
  base = blurred(base, variance(0) - (zoom == 2 ? 1.75 : 0.25), sift::blur_radius(0));

  std::vector<sift::Feature> found;
  for (int octave = 0; octave < sift::Layout{photo.width, photo.height}.octaves(); ++octave) {
    std::vector<Grey> levels{base};
    for (int i = 1; i < 6; ++i) {
      levels.push_back(blurred(levels.back(), variance(i) - variance(i - 1), sift::blur_radius(i)));
    }
    const int columns = base.width - 2;
    for (int i = 0; i < 3 * columns * (base.height - 2); ++i) {
      const int level = 1 + i % 3;
      const auto spot = spot_at(levels, 1 + i / 3 % columns, 1 + i / 3 / columns, level);
      if (!spot) continue;
      const double size = std::exp2(octave) / zoom;
      const Vec3f at =
          Vec3d{spot->x * size + 0.5 / zoom, spot->y * size + 0.5 / zoom, spot->sigma * size}
              .as<float>();
      const sfm::Keypoint point{at.x, at.y, at.z};
      const float room =
          std::min({point.x, point.y, photo.width - point.x, photo.height - point.y});
      if (room < sift::kClearance * point.scale) continue;
      for (const double turns : orientations(levels[level], *spot)) {
        found.push_back({point, descriptor(levels[level], *spot, turns)});
      }
    }
    base = tabulate((base.width + 1) / 2, (base.height + 1) / 2,
                    [&](int x, int y) { return levels[3].at(2 * x, 2 * y); });
  }
  return found;
}

}  // namespace splat::test::plain_sift
