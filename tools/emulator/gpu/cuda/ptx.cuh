// What the instructions of the engine's own ptx.cuh do, in plain C++.
#pragma once

#include <cuda_runtime.h>

#include <chrono>

namespace splat::cuda {

inline float approximate_exp2(float x) { return x < -126 ? 0 : std::exp2(x); }
inline float approximate_reciprocal(float x) { return 1 / x; }
inline float approximate_sqrt(float x) { return std::sqrt(x); }

inline uint64_t clock_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline void await_earlier_kernels() {}
inline void prefetch_line(const void* /*address*/) {}

template <class T>
T load_read_only(const T* source) {
  return *source;
}

using Halves = std::array<_Float16, 2>;

inline uint32_t pack_halves(float a, float b) {
  return std::bit_cast<uint32_t>(Halves{static_cast<_Float16>(a), static_cast<_Float16>(b)});
}

inline float2 unpack_halves(uint32_t bits) {
  const auto halves = std::bit_cast<Halves>(bits);
  return {halves[0], halves[1]};
}

inline uint32_t pack_halves_toward_zero(float a, float b) {
  const auto truncated = [](float value) {
    const uint32_t nearest = pack_halves(value, 0);
    return std::fabs(unpack_halves(nearest).x) > std::fabs(value) ? nearest - 1 : nearest;
  };
  return truncated(a) | truncated(b) << 16;
}

inline uint32_t multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) {
  const float2 x = unpack_halves(a);
  const float2 y = unpack_halves(b);
  const float2 z = unpack_halves(c);
  return pack_halves(x.x * y.x + z.x, x.y * y.y + z.y);
}

inline uint32_t halves_above(uint32_t halves, uint32_t limits) {
  const float2 a = unpack_halves(halves);
  const float2 b = unpack_halves(limits);
  return (a.x > b.x ? 0xffffU : 0) | (a.y > b.y ? 0xffff0000U : 0);
}

template <size_t kTiles>
std::array<uint32_t, kTiles> load_half_tiles(const uint4* row) {
  const emulator::Lanes& rows = emulator::exchange(reinterpret_cast<uintptr_t>(row));
  std::array<uint32_t, kTiles> tiles{};
  for (size_t i = 0; i < kTiles; ++i)
    tiles[i] =
        reinterpret_cast<uint32_t*>(rows[8 * i + emulator::lane() / 4])[emulator::lane() % 4];
  return tiles;
}

inline uint32_t transpose_half_tile(uint32_t tile) {
  const emulator::Lanes& lanes = emulator::exchange(tile);
  const unsigned column = emulator::lane() / 4;
  const auto at = [&](unsigned row) {
    return lanes[4 * row + column / 2] >> column % 2 * 16 & 0xffff;
  };
  const unsigned first = emulator::lane() % 4 * 2;
  return at(first) | at(first + 1) << 16;
}

inline uint32_t pack_bfloats(float a, float b) {
  const auto nearest_even = [](uint32_t bits) { return (bits + 0x7fff + (bits >> 16 & 1)) >> 16; };
  return nearest_even(__float_as_uint(a)) | nearest_even(__float_as_uint(b)) << 16;
}

// Four lanes hold each row of `a` and each column of `b`, eight bytes apiece and in matching order.
// `dot` multiplies two such shares.
template <class Sum, class Dot>
void multiply_add_tiles(Sum& sum, uint4 a, uint2 b, Dot dot) {
  const auto gather = [](uint64_t low, uint64_t high) {
    return emulator::exchange(low | high << 32);
  };
  const emulator::Lanes upper = gather(a.x, a.z);
  const emulator::Lanes lower = gather(a.y, a.w);
  const emulator::Lanes columns = gather(b.x, b.y);
  const auto product = [&](const emulator::Lanes& rows, unsigned column) {
    decltype(sum.x) total = 0;
    for (unsigned k = 0; k < 4; ++k)
      total += dot(rows[emulator::lane() / 4 * 4 + k], columns[4 * column + k]);
    return total;
  };
  const unsigned left = emulator::lane() % 4 * 2;
  sum = {sum.x + product(upper, left), sum.y + product(upper, left + 1),
         sum.z + product(lower, left), sum.w + product(lower, left + 1)};
}

inline void multiply_add_bfloat_tiles(float4& sum, uint4 a, uint2 b) {
  multiply_add_tiles(sum, a, b, [](uint64_t row, uint64_t column) {
    const auto value = [](uint64_t bits) { return __uint_as_float((bits & 0xffff) << 16); };
    float total = 0;
    for (int bit = 0; bit < 64; bit += 16) total += value(row >> bit) * value(column >> bit);
    return total;
  });
}

inline void multiply_add_half_tiles(float4& sum, uint2 a, uint32_t b) {
  multiply_add_tiles(sum, {a.x, a.y}, {b}, [](uint64_t row, uint64_t column) {
    const float2 x = unpack_halves(row);
    const float2 y = unpack_halves(column);
    return x.x * y.x + x.y * y.y;
  });
}

inline void multiply_add_byte_tiles(uint4& sum, uint4 a, uint2 b) {
  multiply_add_tiles(sum, a, b, [](uint64_t row, uint64_t column) {
    unsigned total = 0;
    for (int bit = 0; bit < 64; bit += 8) total += (row >> bit & 255) * (column >> bit & 255);
    return total;
  });
}

inline void atomic_add4(float4* target, float4 value) {
  *target = {target->x + value.x, target->y + value.y, target->z + value.z, target->w + value.w};
}

}  // namespace splat::cuda
