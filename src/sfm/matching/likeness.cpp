// The aggregated selective match kernel (Tolias, Avrithis and Jégou, 2013), over words that are
// drawn from the pictures themselves. Training the words, or taking more features, gained little.
#include "sfm/matching/likeness.h"

#include <algorithm>
#include <cmath>

#include "math/random.h"
#include "sfm/matching/cpu/kernels.h"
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

}  // namespace

std::vector<uint16_t> likeness_of_all_pairs(std::span<const Features> features, const Tick& tick) {
  const size_t pictures = features.size();
  const auto occurrences = find_words(features, part_of(tick, 0, 0.7));
  std::vector<std::vector<Signature>> signatures(kWords);
  parallel_each(kWords, [&](size_t word) { signatures[word] = signatures_of(occurrences[word]); });

  // For each word of a picture: its own signature, then those of the later pictures.
  std::vector<std::vector<std::span<const Signature>>> tails(pictures);
  for (const std::span<const Signature> all : signatures) {
    for (size_t i = 0; i < all.size(); ++i) tails[all[i].picture].push_back(all.subspan(i));
  }

  std::vector<uint16_t> likeness(pictures * (pictures - 1) / 2);
  Pile pile(pictures, part_of(tick, 0.7, 1));
  pile.work_off([&](size_t /*worker*/) {
    for (; const auto a = pile.take(); pile.hand_in()) {
      std::vector<uint32_t> votes(pictures);
      for (const auto tail : tails[*a]) add_votes(tail[0], tail.subspan(1), votes);
      size_t pair = *a * (2 * pictures - *a - 1) / 2;
      for (size_t b = *a + 1; b < pictures; ++b) {
        const double most = kFullVote * std::sqrt(tails[*a].size() * tails[b].size());
        // The root keeps small values apart in 16 bits.
        likeness[pair++] =
            static_cast<uint16_t>(0xffff * std::sqrt(votes[b] / std::max(most, 1.0)));
      }
    }
  });
  return likeness;
}

}  // namespace splat::sfm
