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
};

// For the widest vectors that the processor has.
std::unique_ptr<Comparer> make_comparer();

}  // namespace splat::sfm
