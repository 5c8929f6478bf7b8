// The processor's vector code for comparing descriptors.
#pragma once

#include <memory>
#include <span>

#include "sfm/types.h"

namespace splat::sfm {

// Holds one set of descriptors, transposed, to compare with others. For one thread at a time.
class Comparer {
 public:
  virtual ~Comparer() = default;

  virtual void hold(std::span<const Descriptor> a) = 0;
  // Valid until the next call.
  virtual const std::vector<Match>& match(std::span<const Descriptor> b) = 0;
  // For each that is held, the last of its nearest. `b` may not be empty.
  virtual std::vector<uint16_t> nearest(std::span<const Descriptor> b) = 0;
};

// For the widest vectors that the processor has.
std::unique_ptr<Comparer> make_comparer();

// A bit for each byte of a descriptor.
struct Signature {
  uint32_t key;  // The picture, among those of a word, or the word, among those of a picture.
  std::array<uint64_t, 2> bits;
};

inline constexpr uint32_t kFullVote = 64 * 64 * 64;

// Each of the others gains for its key the cube of how many more than half its bits agree.
void add_votes(const Signature& own, std::span<const Signature> others, std::span<uint32_t> votes);

// The sum of such votes between each of the others and `own[key]`, where that has the same key.
uint32_t sum_votes(std::span<const Signature> own, std::span<const Signature> others);

}  // namespace splat::sfm
