#include "train/scoring/gain_predictor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/name_order.h"
#include "base/ranges.h"

namespace splat {
namespace {

Vec3d log_gain_of(const KnownGain& known) {
  const auto of = [](double gain) { return std::log(greater(gain, 1e-3)); };
  return {of(known.gain.x), of(known.gain.y), of(known.gain.z)};
}

std::string folder_of(const std::string& name) { return name.substr(0, name.rfind('/') + 1); }

struct Evidence {
  Vec3d clue, log_gain;
  size_t photo;
};

// log gain = slope · clue + offset, by least squares. The channels share the slope.
struct GainLine {
  double slope = 0;
  Vec3d offset{};

  // Nothing if too few are left.
  static std::optional<GainLine> through(const std::vector<Evidence>& all,
                                         std::optional<size_t> left_out) {
    Vec3d x{};
    Vec3d y{};
    double xx = 0;
    double xy = 0;
    double count = 0;
    for (const auto& [clue, log_gain, photo] : all) {
      if (photo == left_out) continue;
      x += clue;
      y += log_gain;
      xx += dot(clue, clue);
      xy += dot(clue, log_gain);
      ++count;
    }
    if (count < 3) return std::nullopt;
    constexpr double kConstant = 1e-9;  // A variance under which the clue says nothing.
    const double spread = xx - dot(x, x) / count;
    if (spread < kConstant * count) return std::nullopt;
    // More light never darkens a photo, and a neighbour is not to be exaggerated.
    const double slope = clamped((xy - dot(x, y) / count) / spread, 0.0, 1.0);
    return GainLine{slope, (1 / count) * (y - slope * x)};
  }
};

}  // namespace

GainPredictor::GainPredictor(std::vector<KnownGain> known) : known_(std::move(known)) {
  std::ranges::stable_sort(known_, is_earlier, [](const KnownGain& k) { return k.taken.name; });
  folders_ = mapped(known_, [](const KnownGain& k) { return folder_of(k.taken.name); });
  positions_ = mapped(known_, [](const KnownGain& k) { return k.taken.camera.position(); });
  const double share = 1 / static_cast<double>(greater<size_t>(known_.size(), 1));
  Vec3d middle{};
  double variance = 0;
  for (const Vec3d position : positions_) middle += share * position;
  for (const Vec3d position : positions_)
    variance += share * dot(position - middle, position - middle);
  if (variance > 0) spread_ = std::sqrt(variance);
  for (Vec3d& position : positions_) position = (1 / spread_) * position;

  rules_ = {{Clue::exif}, {Clue::order, 2}, {Clue::order, 6}, {Clue::pose, 2}, {Clue::pose, 6}};
  for (Rule& rule : rules_) fit(rule);
  std::erase_if(rules_, [](const Rule& rule) { return rule.slope == 0 || !(rule.error < 1); });
  std::ranges::stable_sort(rules_, {}, &Rule::error);
}

std::optional<Vec3d> GainPredictor::clue_to(const Rule& rule, const Circumstances& taken,
                                            double place, std::optional<size_t> left_out) const {
  if (rule.clue == Clue::exif) {
    if (!taken.log_exposure) return std::nullopt;
    return *taken.log_exposure * Vec3d{1, 1, 1};
  }
  const std::string folder = folder_of(taken.name);
  const Vec3d position = (1 / spread_) * taken.camera.position();
  std::vector<std::pair<double, size_t>> nearest;
  for (size_t i = 0; i < known_.size(); ++i) {
    if (known_[i].photo == left_out) continue;
    if (rule.clue == Clue::pose) {
      // A camera that meters the scene follows where it looks, as well as where it stands.
      const Vec3d turn = known_[i].taken.camera.rotation.z - taken.camera.rotation.z;
      nearest.emplace_back(length(turn) + length(positions_[i] - position), i);
    } else if (folders_[i] == folder) {
      nearest.emplace_back(std::abs(static_cast<double>(i) - place), i);
    }
  }
  if (nearest.empty()) return std::nullopt;
  const size_t count = lesser(rule.neighbours, nearest.size());
  std::ranges::partial_sort(nearest, nearest.begin() + static_cast<ptrdiff_t>(count));
  nearest.resize(count);
  Vec3d sum{};
  double weights = 0;
  for (const auto& [distance, i] : nearest) {
    // A gap of half a place is a step, as it is for a training photo that is left out.
    const double weight = 1 / (rule.clue == Clue::order ? std::ceil(distance) : distance + 1e-6);
    sum += weight * log_gain_of(known_[i]);
    weights += weight;
  }
  return (1 / weights) * sum;
}

void GainPredictor::fit(Rule& rule) const {
  constexpr size_t kMostTrials = 400;  // Each looks at every photo.
  std::vector<Evidence> trials;
  for (size_t i = 0; i < known_.size(); i += divide_up(known_.size(), kMostTrials)) {
    const KnownGain& known = known_[i];
    if (const auto clue = clue_to(rule, known.taken, static_cast<double>(i), known.photo))
      trials.push_back({*clue, log_gain_of(known), known.photo});
  }
  double with = 0;
  double without = 0;
  double squared_savings = 0;
  for (const auto& [clue, log_gain, photo] : trials) {
    const GainLine line = GainLine::through(trials, photo).value_or(GainLine());
    const Vec3d miss = line.slope * clue + line.offset - log_gain;
    with += dot(miss, miss);
    without += dot(log_gain, log_gain);
    squared_savings += std::pow(dot(log_gain, log_gain) - dot(miss, miss), 2);
  }
  const GainLine line = GainLine::through(trials, std::nullopt).value_or(GainLine());
  rule.slope = line.slope;
  rule.offset = line.offset;
  // Among several rules one may win by chance, so it must save more than a standard error.
  rule.error = without - with > std::sqrt(squared_savings) ? with / without : 1;
}

GainPredictor::Result GainPredictor::predict(const Circumstances& taken) const {
  constexpr std::array<std::string_view, 3> kNames{"exif", "order", "pose"};
  const auto next = std::ranges::partition_point(
      known_, [&](const KnownGain& known) { return is_earlier(known.taken.name, taken.name); });
  const double place = static_cast<double>(next - known_.begin()) - 0.5;
  for (const Rule& rule : rules_) {
    if (const auto clue = clue_to(rule, taken, place, std::nullopt)) {
      return {exp_each(rule.slope * *clue + rule.offset).as<float>(),
              kNames.at(static_cast<size_t>(rule.clue))};
    }
  }
  return {};
}

}  // namespace splat
