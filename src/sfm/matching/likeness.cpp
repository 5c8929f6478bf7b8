// The aggregated selective match kernel (Tolias, Avrithis and Jégou, 2013), over words that are
// drawn from the pictures themselves. Training the words, or taking more features, gained little.
#include "sfm/matching/likeness.h"

#include <algorithm>
#include <cmath>

#include "base/ranges.h"
#include "math/random.h"
#include "sfm/matching/matcher.h"
#include "sfm/pile.h"

namespace splat::sfm {
namespace {

constexpr size_t kWords = 1024;
constexpr size_t kDescribingFeatures = 1024;

struct Occurrence {
  uint32_t picture;
  const Descriptor* descriptor;
};

std::vector<Descriptor> draw_words(std::span<const Features> features) {
  std::vector<std::span<const Descriptor>> sources;
  for (const Features& picture : features) {
    if (!picture.descriptors.empty()) sources.push_back(coarsest(picture, kDescribingFeatures));
  }
  std::vector<Descriptor> words(kWords);
  for (size_t i = 0; i < kWords && !sources.empty(); ++i) {
    const auto source = sources[i * sources.size() / kWords];
    words[i] = source[Random{}.at(i).bits % source.size()];
  }
  return words;
}

// For each word, the features that are nearest to it, in order of picture.
std::vector<std::vector<Occurrence>> find_words(std::span<const Features> features,
                                                const Tick& tick) {
  const std::vector<Descriptor> words = draw_words(features);
  std::vector<std::vector<uint16_t>> nearest(features.size());
  Pile pile(features.size(), tick);
  pile.work_off([&](size_t /*worker*/) {
    const std::unique_ptr<Comparer> comparer = make_comparer();
    for (; const auto picture = pile.take(); pile.hand_in()) {
      comparer->hold(coarsest(features[*picture], kDescribingFeatures));
      nearest[*picture] = comparer->nearest(words);
    }
  });
  std::vector<std::vector<Occurrence>> occurrences(kWords);
  for (uint32_t picture = 0; picture < features.size(); ++picture) {
    for (size_t i = 0; i < nearest[picture].size(); ++i)
      occurrences[nearest[picture][i]].push_back({picture, &features[picture].descriptors[i]});
  }
  return occurrences;
}

using Totals = std::array<int64_t, sizeof(Descriptor)>;

Totals total_of(std::span<const Occurrence> occurrences) {
  Totals totals{};
  for (const Occurrence& occurrence : occurrences) {
    const Descriptor descriptor = *occurrence.descriptor;
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += descriptor[i];
  }
  return totals;
}

// Of one word: for each picture that has it, where its mean lies above the mean of all.
std::vector<Signature> signatures_of(std::span<const Occurrence> all) {
  const Totals totals = total_of(all);
  std::vector<Signature> signatures;
  for (auto first = all.begin(); first != all.end();) {
    const std::span own(first, std::find_if(first, all.end(), [&](const Occurrence& other) {
                          return other.picture != first->picture;
                        }));
    const Totals own_totals = total_of(own);
    Signature& signature = signatures.emplace_back(Signature{first->picture});
    for (size_t i = 0; i < totals.size(); ++i) {
      const bool above = own_totals[i] * std::ssize(all) > totals[i] * std::ssize(own);
      signature.bits[i / 64] |= static_cast<uint64_t>(above) << i % 64;
    }
    first += std::ssize(own);
  }
  return signatures;
}

std::span<const Signature> from_key(std::span<const Signature> sorted, size_t key) {
  return {std::ranges::lower_bound(sorted, key, {}, &Signature::key), sorted.end()};
}

}  // namespace

Likeness::Likeness(std::span<const Features> features, const Tick& tick)
    : of_word_(kWords), of_picture_(features.size()) {
  const auto occurrences = find_words(features, tick);
  parallel_each(kWords, [&](size_t word) { of_word_[word] = signatures_of(occurrences[word]); });
  parallel_ranges(features.size(), 64, [&](size_t begin, size_t end) {
    for (uint32_t word = 0; word < kWords; ++word) {
      for (const Signature& signature : from_key(of_word_[word], begin)) {
        if (signature.key >= end) break;
        of_picture_[signature.key].push_back({word, signature.bits});
      }
    }
  });
}

std::vector<uint16_t> Likeness::to_all(uint32_t picture, uint32_t first) const {
  std::vector<uint32_t> votes(of_picture_.size());
  for (const Signature& own : of_picture_[picture])
    add_votes(own, from_key(of_word_[own.key], first), votes);
  std::vector<uint16_t> scores;
  for (uint32_t other = first; other < votes.size(); ++other)
    scores.push_back(score(picture, other, votes[other]));
  return scores;
}

std::vector<uint16_t> Likeness::to_some(uint32_t picture, std::span<const uint32_t> others) const {
  std::vector<Signature> own(kWords, Signature{kWords});
  for (const Signature& signature : of_picture_[picture]) own[signature.key] = signature;
  return mapped(others, [&](uint32_t other) {
    return score(picture, other, sum_votes(own, of_picture_[other]));
  });
}

uint16_t Likeness::score(uint32_t a, uint32_t b, uint32_t votes) const {
  const double most = kFullVote * std::sqrt(of_picture_[a].size() * of_picture_[b].size());
  // The root keeps small values apart in 16 bits.
  return static_cast<uint16_t>(0xffff * std::sqrt(votes / std::max(most, 1.0)));
}

}  // namespace splat::sfm
