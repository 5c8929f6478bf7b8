#include "sfm/mapping/tracks.h"

#include "base/parallel.h"
#include "base/ranges.h"

namespace splat::sfm {
namespace {

// The cost of adjusting a track grows with the square of its length.
constexpr size_t kLongestTrack = 80;

// Sets of keypoints. A node is a picture's number, followed by a keypoint's.
class Joiner {
 public:
  static constexpr uint32_t kStep = kMostFeatures;

  // For each picture and keypoint, its place in `sets`.
  explicit Joiner(std::span<std::vector<uint32_t>> labels) : labels_(labels) {}

  // Takes over the sets of a joiner that worked on these pictures alone.
  void absorb(Joiner& other, std::span<std::vector<uint32_t>> labels) {
    const auto offset = static_cast<uint32_t>(sets.size());
    for (std::vector<uint32_t>& picture : labels) {
      for (uint32_t& label : picture) label += label == 0 ? 0 : offset;
    }
    std::ranges::move(other.sets, std::back_inserter(sets));
  }

  [[nodiscard]] bool has_joined(Pair pair, Match match) const {
    const uint32_t label = labels_[pair.a][match.a];
    return label != 0 && label == labels_[pair.b][match.b];
  }

  void join(Pair pair, Match match) {
    uint32_t& a = labels_[pair.a][match.a];
    uint32_t& b = labels_[pair.b][match.b];
    const uint32_t node_a = pair.a * kStep + match.a;
    const uint32_t node_b = pair.b * kStep + match.b;
    if (a == 0 && b == 0) {
      a = b = sets.size();
      sets.emplace_back().reserve(6);
      sets.back().assign({node_a, node_b});
    } else if (a == 0) {
      move_into(b, {&node_a, 1});
    } else if (b == 0) {
      move_into(a, {&node_b, 1});
    } else if (a != b) {
      const auto [from, to] = sets[a].size() < sets[b].size() ? std::pair(a, b) : std::pair(b, a);
      if (move_into(to, sets[from])) sets[from] = {};
    }
  }

  std::vector<std::vector<uint32_t>> sets{1};  // Each ascending. The first stands for none.

 private:
  bool move_into(uint32_t label, std::span<const uint32_t> nodes) {
    std::vector<uint32_t>& set = sets[label];
    const auto clashes = [&](uint32_t node) {
      return std::ranges::binary_search(set, node / kStep, {},
                                        [](uint32_t n) { return n / kStep; });
    };
    if (set.size() + nodes.size() > kLongestTrack || std::ranges::any_of(nodes, clashes))
      return false;
    for (const uint32_t node : nodes) {
      set.insert(std::ranges::lower_bound(set, node), node);
      labels_[node / kStep][node % kStep] = label;
    }
    return true;
  }

  std::span<std::vector<uint32_t>> labels_;
};

// The stronger half of the links go first, side by side where they lie within one range of
// pictures. In a large set, so do the weaker ones.
std::vector<std::vector<uint32_t>> join_links(std::span<const Features> features,
                                              std::span<const Link> links) {
  const size_t range = std::max<size_t>(features.size() / 16, 32);
  const bool is_large = features.size() > 1024;
  auto labels = mapped(
      features, [](const Features& each) { return std::vector<uint32_t>(each.keypoints.size()); });
  std::vector<std::vector<const Link*>> within(divide_up(features.size(), range));
  std::vector<const Link*> rest;
  const std::vector<uint32_t> order = strongest_first(links);
  for (size_t i = 0; i < order.size(); ++i) {
    const auto [a, b] = links[order[i]].pair;
    ((is_large || 2 * i < order.size()) && a / range == b / range ? within[a / range] : rest)
        .push_back(&links[order[i]]);
  }
  Joiner whole(labels);
  std::vector parts(within.size(), whole);
  parallel_each(parts.size(), [&](size_t i) {
    for (const Link* link : within[i]) {
      for (const Match match : link->inliers) parts[i].join(link->pair, match);
    }
  });
  for (size_t i = 0; i < parts.size(); ++i) {
    whole.absorb(parts[i],
                 std::span(labels).subspan(i * range, std::min(range, labels.size() - i * range)));
  }
  // Most of these matches are in one set already, which the threads find out for each batch.
  constexpr size_t kBatch = 256;
  std::vector<std::vector<Match>> open(kBatch);
  for (size_t first = 0; first < rest.size(); first += kBatch) {
    const auto some = std::span(rest).subspan(first, std::min(kBatch, rest.size() - first));
    parallel_each(some.size(), 4, [&](size_t i) {
      open[i] = some[i]->inliers;
      std::erase_if(open[i], [&](Match match) { return whole.has_joined(some[i]->pair, match); });
    });
    for (size_t i = 0; i < some.size(); ++i) {
      for (const Match match : open[i]) whole.join(some[i]->pair, match);
    }
  }
  return std::move(whole.sets);
}

// A coarse blob's place is less sure than a fine one's.
float weight_of(const Keypoint& keypoint, const Optic& optic) {
  constexpr double kCoarse = 3;
  return static_cast<float>(1 / std::hypot(optic.grain(), keypoint.scale / kCoarse));
}

}  // namespace

std::vector<Track> build_tracks(const Evidence& evidence, const Model& model,
                                std::span<const Link> links) {
  std::vector<std::vector<uint32_t>> sets = join_links(evidence.features, links);
  // Neighbours in memory then share their pictures.
  std::vector<std::pair<uint32_t, uint32_t>> order;
  for (uint32_t i = 0; i < sets.size(); ++i) {
    const std::vector<uint32_t>& set = sets[i];
    if (!set.empty()) order.emplace_back(set[set.size() / 2], i);
  }
  std::ranges::sort(order);
  std::vector<Track> tracks(order.size());
  parallel_each(tracks.size(), 256, [&](size_t i) {
    const std::vector<uint32_t> set = std::move(sets[order[i].second]);
    tracks[i].observations.reserve(set.size());
    for (const uint32_t node : set) {
      const uint32_t picture = node / Joiner::kStep;
      const auto index = static_cast<uint16_t>(node % Joiner::kStep);
      const Keypoint& keypoint = evidence.features[picture].keypoints[index];
      tracks[i].observations.push_back({picture,
                                        index,
                                        false,
                                        weight_of(keypoint, model.optic(picture)),
                                        {keypoint.x, keypoint.y}});
    }
  });
  return tracks;
}

std::vector<uint32_t> tracks_with_points(const Model& model) {
  std::vector<uint32_t> all;
  for (uint32_t i = 0; i < model.tracks.size(); ++i) {
    if (model.tracks[i].used > 0) all.push_back(i);
  }
  return all;
}

size_t affordable_observations(const Model& model) {
  constexpr size_t kPairsOfObservations = 40000;
  constexpr size_t kMostObservations = 3000000;  // Each takes about 250 bytes.
  constexpr size_t kEnoughEach = 500;
  size_t observations = 0;
  size_t pairs = 1;
  for (const Track& track : model.tracks) {
    observations += track.used;
    pairs += size_t{track.used} * track.used;
  }
  const size_t pictures = std::max<size_t>(model.registered(), 1);
  const size_t by_time = pairs < kPairsOfObservations * pictures
                             ? kMostFeatures
                             : kPairsOfObservations * observations / pairs;
  return observations <= kMostObservations
             ? by_time
             : std::min(by_time, std::max(kMostObservations / pictures, kEnoughEach));
}

std::vector<uint32_t> choose_tracks(const Model& model, size_t each) {
  if (each >= kMostFeatures) return tracks_with_points(model);
  constexpr int kCells = 4;  // Along each side.
  // Longer ones cost more, and say little more.
  constexpr size_t kLongEnough = 12;
  std::array<std::vector<uint32_t>, kLongEnough + 1> by_length;
  const size_t count = model.tracks.size();
  const size_t stride = count % 7919 == 0 ? 1 : 7919;  // A prime, so that no picture comes first.
  std::vector<uint8_t> lengths(count);
  parallel_each(count, 4096, [&](size_t i) {
    lengths[i] = std::min<size_t>(model.tracks[i].used, kLongEnough);
  });
  for (size_t i = 0; i < count; ++i) {
    const size_t track = i * stride % count;
    by_length[lengths[track]].push_back(track);
  }
  // A picture whose keypoints crowd into few cells needs its share too.
  struct Counts {
    std::array<uint32_t, kCells * kCells> cells{};
    uint32_t all = 0;
  };
  std::vector<Counts> counts(model.poses.size());
  const auto cell_of = [&](const Observation& seen) -> uint32_t& {
    const ImageSize size = model.optic(seen.picture).size;
    const int x = std::clamp(static_cast<int>(seen.pixel.x()) * kCells / size.width, 0, kCells - 1);
    const int y =
        std::clamp(static_cast<int>(seen.pixel.y()) * kCells / size.height, 0, kCells - 1);
    return counts[seen.picture].cells[y * kCells + x];
  };
  const auto is_wanted = [&](const Observation& seen) {
    return seen.is_used &&
           (2 * counts[seen.picture].all < each || cell_of(seen) * kCells * kCells < each);
  };
  const auto has_wanted = [&](uint32_t track) {
    return std::ranges::any_of(model.tracks[track].observations, is_wanted);
  };
  std::vector<uint32_t> chosen;
  const auto choose = [&](uint32_t track) {
    if (!has_wanted(track)) return;
    chosen.push_back(track);
    for (const Observation& seen : model.tracks[track].observations) {
      if (!seen.is_used) continue;
      ++cell_of(seen);
      ++counts[seen.picture].all;
    }
  };
  // What is not wanted now never will be, so the threads first sift each batch.
  constexpr size_t kBatch = 4096;
  std::array<bool, kBatch> is_left{};
  for (size_t length = kLongEnough; length >= 2; --length) {
    for (std::span rest = by_length[length]; !rest.empty();) {
      const size_t some = std::min(kBatch, rest.size());
      parallel_each(some, 256, [&](size_t i) { is_left[i] = has_wanted(rest[i]); });
      for (size_t i = 0; i < some; ++i) {
        if (is_left[i]) choose(rest[i]);
      }
      rest = rest.subspan(some);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace splat::sfm
