#pragma once

#include <cstddef>

namespace splat {

// Rounded up, as a need is stated.
constexpr size_t mebibytes(size_t bytes) { return (bytes >> 20) + (bytes % (1 << 20) > 0 ? 1 : 0); }

}  // namespace splat
