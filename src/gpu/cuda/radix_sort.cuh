// A stable radix sort whose count is on the device. CUB's takes it from the host, which a
// recorded step cannot supply.
#pragma once

#include "gpu/cuda/scan.cuh"

namespace splat::cuda {

inline constexpr int kRadixBits = 8;

template <class Key>
struct Pairs {
  Key* keys;
  uint32_t* values;
};

// The data alternates between two sets of buffers. This is the one that it must start in.
template <class Key>
Pairs<Key> radix_input(Pairs<Key> result, Pairs<Key> spare, int bits) {
  return divide_up(bits, kRadixBits) % 2 == 0 ? result : spare;
}

// Sorts by the keys' low `bits`, from radix_input into `result`.
template <class Key>
void radix_sort(Queue& queue, Workspace& workspace, Pairs<Key> result, Pairs<Key> spare,
                Count count, int bits);

}  // namespace splat::cuda
