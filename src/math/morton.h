// For places along a Morton curve.
#pragma once

#include <cstdint>

#include "math/host_device.h"

namespace splat {

// Puts two zero bits after each of the low 21.
SPLAT_HOST_DEVICE uint64_t spread_bits(uint64_t v) {
  v = (v | v << 32) & 0x1f00000000ffff;
  v = (v | v << 16) & 0x1f0000ff0000ff;
  v = (v | v << 8) & 0x100f00f00f00f00f;
  v = (v | v << 4) & 0x10c30c30c30c30c3;
  return (v | v << 2) & 0x1249249249249249;
}

// Undoes that, whatever the bits between hold.
SPLAT_HOST_DEVICE uint64_t gather_bits(uint64_t v) {
  v &= 0x1249249249249249;
  v = (v | v >> 2) & 0x10c30c30c30c30c3;
  v = (v | v >> 4) & 0x100f00f00f00f00f;
  v = (v | v >> 8) & 0x1f0000ff0000ff;
  v = (v | v >> 16) & 0x1f00000000ffff;
  return (v | v >> 32) & 0x1fffff;
}

}  // namespace splat
