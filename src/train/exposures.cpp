// Fits log colour = the point's + the photo's + vignetting · radius², by reweighted least
// squares. Points that the fit explains well are the matt ones, and count for far more.
#include "train/exposures.h"

#include <array>
#include <limits>

#include "base/parallel.h"
#include "data/photo_source.h"
#include "train/sightings.h"

namespace splat {
namespace {

struct Sample {
  uint32_t view, point;
  Vec3f value;    // Log colour.
  float outward;  // The squared radius in the photo, 1 at a corner.
  float weight = 1;
};

// Of a small square. Nothing where the photo is masked, transparent, or too near black or white.
std::optional<Vec3f> log_colour(const Pixels& pixels, Vec2<int> pixel) {
  const Photo& photo = *pixels.photo;
  const int reach = greater(greater(photo.width, photo.height) / 400, 1);
  Vec3f sum{};
  for (int y = pixel.y - reach; y < pixel.y + reach; ++y) {
    for (int x = pixel.x - reach; x < pixel.x + reach; ++x) {
      if (x < 0 || y < 0 || x >= photo.width || y >= photo.height) return std::nullopt;
      const auto [r, g, b, a] = photo.at(x, y);
      if (a < 255 || greater(r, greater(g, b)) == 255 ||
          (pixels.mask && pixels.mask->at(x, y) == 0))
        return std::nullopt;
      sum += composite<float>(photo.at(x, y), {});
    }
  }
  const Vec3f mean = (1 / static_cast<float>(4 * reach * reach)) * sum;
  if (lesser(mean.x, lesser(mean.y, mean.z)) < 0.05F) return std::nullopt;
  return Vec3f{std::log(mean.x), std::log(mean.y), std::log(mean.z)};
}

// Of every `stride`th point, unless a nearer one hides it.
std::vector<Sample> samples_in(const Dataset& dataset, size_t index, size_t stride) {
  constexpr size_t kMaxOccluders = 30'000;
  constexpr double kSameSurface = 1.06;
  const View& view = dataset.train[index];
  const Camera& camera = view.camera;
  const int cell = divide_up(greater(camera.width, camera.height), 64);
  Raster<double> nearest(divide_up(camera.width, cell), divide_up(camera.height, cell),
                         std::numeric_limits<double>::max() / 2);
  const auto each = [&](size_t step, const auto& visit) {
    for (size_t i = 0; i < dataset.points.size(); i += step) {
      const Vec3d point = dataset.points[i].position.as<double>();
      if (const auto at = pixel_of(camera, point))
        visit(i, *at, camera.from_world(point).z, nearest.at(at->x / cell, at->y / cell));
    }
  };
  each(dataset.points.size() / kMaxOccluders + 1,
       [](size_t, Vec2<int>, double depth, double& front) { front = lesser(front, depth); });
  const Pixels pixels = view.pixels();
  std::vector<Sample> samples;
  each(stride, [&](size_t i, Vec2<int> at, double depth, double front) {
    const auto value = depth < kSameSurface * front ? log_colour(pixels, at) : std::nullopt;
    if (!value) return;
    const double radius = 2 * std::hypot(at.x - camera.cx, at.y - camera.cy) /
                          std::hypot(camera.width, camera.height);
    samples.push_back({static_cast<uint32_t>(index), static_cast<uint32_t>(i / stride), *value,
                       static_cast<float>(radius * radius)});
  });
  return samples;
}

// The samples of each point that several photos show.
std::vector<std::vector<Sample>> tracks_of(const Dataset& dataset) {
  constexpr size_t kMaxSamples = 500'000;
  const size_t views = dataset.train.size();
  // A survey's photo shows few of the points.
  constexpr double kSamplesInView = 400;
  const double share = greater(typical_share(dataset.train, Scenery(dataset.points)), 1e-4);
  const size_t wanted = greater(clamped<size_t>(kMaxSamples / views, 1000, 15000),
                                static_cast<size_t>(kSamplesInView / share));
  const size_t stride = dataset.points.size() / wanted + 1;
  std::vector<std::vector<Sample>> by_view(views);
  for_each_photo(dataset.train, [&](size_t i) { by_view[i] = samples_in(dataset, i, stride); });
  std::vector<std::vector<Sample>> tracks(divide_up(dataset.points.size(), stride));
  for (const auto& samples : by_view) {
    for (const Sample& sample : samples) tracks[sample.point].push_back(sample);
  }
  std::erase_if(tracks,
                [&](const auto& track) { return track.size() < clamped<size_t>(views / 8, 3, 9); });
  return tracks;
}

double mean_of(Vec3d channels) { return (channels.x + channels.y + channels.z) / 3; }

template <class Value>
struct WeightedMean {
  Value sum{};
  double weight = 0;

  void merge(const WeightedMean& other) {
    sum += other.sum;
    weight += other.weight;
  }
  void add(double by, Value value) { merge({by * value, by}); }
  [[nodiscard]] Value get() const { return weight > 0 ? (1 / weight) * sum : Value{}; }
};

// What some tracks ask of the fit.
struct Moves {
  std::vector<WeightedMean<Vec3d>> of_view;
  WeightedMean<double> of_vignetting;
};

struct Fit {
  std::vector<Vec3d> exposures;
  std::vector<Vec3d> speeds = exposures;
  double vignetting = 0;

  // `slack` is the error that is still to be expected of a good sample.
  void improve(std::span<std::vector<Sample>> tracks, double slack) {
    constexpr double kOverRelaxation = 1.5;
    constexpr double kMomentum = 0.7;  // Or a slow change along the path would take far longer.
    constexpr size_t kParts = 16;      // Fixed, so that the sums do not depend on the threads.
    std::array<Moves, kParts> parts;
    parallel_each(kParts, [&](size_t i) {
      const size_t first = tracks.size() * i / kParts;
      parts[i] = reweigh(tracks.subspan(first, tracks.size() * (i + 1) / kParts - first), slack);
    });
    const auto mean = [&](const auto& pick) {
      auto total = pick(parts[0]);
      for (const Moves& part : std::span(parts).subspan(1)) total.merge(pick(part));
      return total.get();
    };
    for (size_t i = 0; i < exposures.size(); ++i) {
      const Vec3d move = mean([&](const Moves& part) { return part.of_view[i]; });
      speeds[i] = kMomentum * speeds[i] + kOverRelaxation * move;
      exposures[i] += speeds[i];
    }
    vignetting += mean([](const Moves& part) { return part.of_vignetting; });
  }

  [[nodiscard]] Moves reweigh(std::span<std::vector<Sample>> tracks, double slack) const {
    const double outlying = greater(2 * slack, 0.03);
    const auto own = [&](const Sample& s) {
      return s.value.as<double>() - exposures[s.view] - (vignetting * s.outward) * Vec3d{1, 1, 1};
    };
    std::vector<WeightedMean<Vec3d>> of_view(exposures.size());
    WeightedMean<double> of_vignetting;
    for (std::vector<Sample>& track : tracks) {
      WeightedMean<Vec3d> colour;
      WeightedMean<double> outward;
      for (const Sample& s : track) {
        colour.add(s.weight, own(s));
        outward.add(s.weight, s.outward);
      }
      const Vec3d level = colour.get();
      const double middle = outward.get();
      const auto count = static_cast<double>(track.size());
      double spread = 0.02 + slack;
      for (const Sample& s : track) spread += std::abs(mean_of(own(s) - level)) / count;
      const double trust = 1 / (count * spread * spread * spread * spread);
      for (Sample& s : track) {
        const Vec3d residual = own(s) - level;
        const double error = mean_of(residual);
        const double lever = s.outward - middle;
        s.weight = static_cast<float>(1 / (1 + error * error / (outlying * outlying)));
        of_view[s.view].add(trust * s.weight, residual);
        of_vignetting.merge({trust * s.weight * lever * error, trust * s.weight * lever * lever});
      }
    }
    return {std::move(of_view), of_vignetting};
  }
};

// No surface is quite matt, so slight changes are more likely the scene's than the camera's. This
// is the Wiener filter for that: it takes out changes of up to 2%, and leaves large ones nearly
// whole.
void discount(std::vector<Vec3d>& exposures, std::span<const Vec3d> changes) {
  constexpr double kSceneVariance = 0.02 * 0.02;
  WeightedMean<double> variance;
  for (const Vec3d change : changes) variance.add(1, dot(change, change) / 3);
  const double share = kSceneVariance / greater(variance.get(), kSceneVariance);
  for (size_t i = 0; i < exposures.size(); ++i) exposures[i] += -share * changes[i];
}

// Discounts changes of tint, and those of brightness that nearby viewpoints share.
void discount_sheen(std::vector<Vec3d>& exposures, std::span<const Camera> cameras, double extent) {
  constexpr double kNearby = 0.7;  // In radians and in extents.
  constexpr Vec3d kGrey{1, 1, 1};
  WeightedMean<Vec3d> overall;
  for (const Vec3d exposure : exposures) overall.add(1, exposure);
  for (Vec3d& exposure : exposures) exposure = exposure - overall.get();
  std::vector<Vec3d> tints(exposures.size());
  std::vector<Vec3d> drifts(exposures.size());
  parallel_each(exposures.size(), 16, [&](size_t i) {
    WeightedMean<double> nearby;
    for (size_t k = 0; k < cameras.size(); k += cameras.size() / 1000 + 1) {
      const Vec3d turn = cameras[i].rotation.z - cameras[k].rotation.z;
      const Vec3d move = (1 / extent) * (cameras[i].position() - cameras[k].position());
      nearby.add(std::exp(-(dot(turn, turn) + dot(move, move)) / (2 * kNearby * kNearby)),
                 mean_of(exposures[k]));
    }
    tints[i] = exposures[i] - mean_of(exposures[i]) * kGrey;
    drifts[i] = nearby.get() * kGrey;
  });
  discount(exposures, tints);
  discount(exposures, drifts);
}

}  // namespace

Exposures estimate_exposures(const Dataset& dataset, const Layout& layout) {
  constexpr double kMinSamples = 100;
  constexpr double kMinAgreement = 0.125;
  constexpr int kRounds = 32;
  const size_t views = dataset.train.size();
  std::vector<std::vector<Sample>> tracks = tracks_of(dataset);
  Fit fit{std::vector<Vec3d>(views)};
  for (int round = 0; round < kRounds; ++round) fit.improve(tracks, 0.2 * std::pow(0.8, round));

  // Few samples agree where something without points, such as foliage, hides the rest.
  std::vector<WeightedMean<double>> agreement(views);
  for (const auto& track : tracks) {
    for (const Sample& sample : track) agreement[sample.view].add(1, sample.weight);
  }
  const auto is_known = [&](size_t view) {
    return agreement[view].weight >= kMinSamples && agreement[view].get() >= kMinAgreement;
  };
  std::vector<Vec3d> exposures;
  std::vector<Camera> cameras;
  for (size_t i = 0; i < views; ++i) {
    if (!is_known(i)) continue;
    exposures.push_back(fit.exposures[i]);
    cameras.push_back(dataset.train[i].camera);
  }
  discount_sheen(exposures, cameras, layout.extent);
  std::vector<std::optional<Vec3f>> gains(views);
  for (size_t i = 0, next = 0; i < views; ++i) {
    if (is_known(i)) gains[i] = exp_each(exposures[next++]).as<float>();
  }
  // Points that hardly move in the frame say anything at all, and no lens is beyond these.
  return {gains, clamped(fit.vignetting, -1.0, 0.3)};
}

}  // namespace splat
