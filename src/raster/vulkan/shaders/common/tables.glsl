// How splats lie in device memory.
//
// A table gives each splat a row of 16-byte cells, and the rows of 32 neighbours are interleaved
// cell by cell. Values go in groups of eight, which take two cells, or one in 16 bits:
//
//   group 0     mean.xyz, opacity logit, log scale.xyz, constant band's red
//   group 1     rotation.wxyz, constant band's green and blue, two zeros
//   2 onwards   the higher SH coefficients in order, RGB by RGB, padded with zeros
#ifndef COMMON_TABLES
#define COMMON_TABLES

#include "math/projection.h"

BUFFER(kTableSlot + kParameters) ParameterTable { uvec4 parameter_cells[]; };
BUFFER(kTableSlot + kFirstMoments) FirstTable { uvec4 first_cells[]; };
BUFFER(kTableSlot + kSecondMoments) SecondTable { uvec4 second_cells[]; };
BUFFER(kScratchSlot) PlainTable { uvec4 plain_cells[]; };

#define Group mat2x4
const Group kZeros = Group(vec4(0), vec4(0));
const uint kCoreGroups = 2;
const uint kMaxBandGroups = 6;

uint band_values(uint degree) { return 3 * ((degree + 1) * (degree + 1) - 1); }
uint band_groups(uint degree) { return divide_up(band_values(degree), 8); }

uvec4 load_cell(uint table, uint cell) {
  if (table == kParameters) return parameter_cells[cell];
  if (table == kFirstMoments) return first_cells[cell];
  if (table == kSecondMoments) return second_cells[cell];
  return plain_cells[cell];
}

void store_cell(uint table, uint cell, uvec4 bits) {
  if (table == kParameters) parameter_cells[cell] = bits;
  if (table == kFirstMoments) first_cells[cell] = bits;
  if (table == kSecondMoments) second_cells[cell] = bits;
  if (table == kPlain) plain_cells[cell] = bits;
}

// Moments are then in bfloat16, and the higher bands in half precision.
bool is_narrow(uint table, uint group) {
  return kHalfState && table != kPlain && (table != kParameters || group >= kCoreGroups);
}

uint column_of(uint table, uint group) {
  uint cores = min(group, kCoreGroups);
  return cores * (is_narrow(table, 0) ? 1 : 2) +
         (group - cores) * (is_narrow(table, kCoreGroups) ? 1 : 2);
}
// A table of moments may end after its core.
uint group_count(uint table) {
  bool moments = table == kFirstMoments || table == kSecondMoments;
  return kCoreGroups + band_groups(moments ? arguments.moment_degree : arguments.model_degree);
}
uint column_count(uint table) { return column_of(table, group_count(table)); }

uint cell_of(uint table, uint splat, uint column) {
  uint within = splat % kInterleaved;
  return (splat - within) * column_count(table) + column * kInterleaved + within;
}

// A group as it is stored. Fetching and widening are apart so that many loads can be in flight.
struct Stored {
  uvec4 low, high;  // A narrow group has only the first.
};

Stored fetch_group(uint table, uint splat, uint group) {
  uint cell = cell_of(table, splat, column_of(table, group));
  return Stored(load_cell(table, cell),
                is_narrow(table, group) ? uvec4(0) : load_cell(table, cell + kInterleaved));
}

Group widen(uint table, uint group, Stored stored) {
  uvec4 bits = stored.low;
  if (!is_narrow(table, group)) return Group(uintBitsToFloat(bits), uintBitsToFloat(stored.high));
  if (table != kParameters) {
    return Group(uintBitsToFloat(bits << 16), uintBitsToFloat(bits & 0xffff0000u));
  }
  return Group(vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y)),
               vec4(unpackHalf2x16(bits.z), unpackHalf2x16(bits.w)));
}

Group load_group(uint table, uint splat, uint group) {
  return widen(table, group, fetch_group(table, splat, group));
}

// A splat's higher SH bands. Those beyond `degree` are zeros.
#define StoredBands Stored[kMaxBandGroups]

StoredBands fetch_bands(uint splat, uint degree) {
  StoredBands bands;
  UNROLL for (uint group = 0; group < kMaxBandGroups; ++group) {
    bands[group] = Stored(uvec4(0), uvec4(0));
    if (group < band_groups(degree))
      bands[group] = fetch_group(kParameters, splat, kCoreGroups + group);
  }
  return bands;
}

// A dither has sixteen bits for each value, which are added below the last bit kept before
// truncating. Random bits round without bias, so that small updates still add up.
const uvec4 kToNearest = uvec4(0x80008000u);

// Drivers round to half precision as they like, so this leaves them nothing to round.
uvec2 pack_halves(vec4 values, uvec4 dither) {
  uvec4 signs = floatBitsToUint(values) & 0x80000000u;
  uvec4 sizes = floatBitsToUint(values) ^ signs;
  uvec4 rounded = min((sizes + (dither >> 3)) & ~0x1fffu, floatBitsToUint(65504.0));
  vec4 exact = uintBitsToFloat(signs | mix(rounded, sizes, greaterThan(sizes, uvec4(0x7f800000u))));
  return uvec2(packHalf2x16(exact.xy), packHalf2x16(exact.zw));
}

void store_group(uint table, uint splat, uint group, Group values, uvec4 dither) {
  uint cell = cell_of(table, splat, column_of(table, group));
  uvec4 low = floatBitsToUint(values[0]);
  uvec4 high = floatBitsToUint(values[1]);
  if (!is_narrow(table, group)) {
    store_cell(table, cell, low);
    store_cell(table, cell + kInterleaved, high);
  } else if (table != kParameters) {
    store_cell(table, cell,
               (low + (dither & 0xffffu)) >> 16 | (high + (dither >> 16)) & 0xffff0000u);
  } else {
    store_cell(
        table, cell,
        uvec4(pack_halves(values[0], dither & 0xffffu), pack_halves(values[1], dither >> 16)));
  }
}

struct Core {
  Geometry geometry;
  vec3 constant_band;
};

Core core_of(Group first, Group second) {
  Quat rotation = {second[0][0], second[0][1], second[0][2], second[0][3]};
  return Core(Geometry(first[0].xyz, first[1].xyz, rotation, first[0].w),
              vec3(first[1].w, second[1].xy));
}

Group group_of(Core core, uint group) {
  Geometry g = core.geometry;
  Quat q = g.rotation;
  if (group == 1) return Group(vec4(q.w, q.x, q.y, q.z), vec4(core.constant_band.gb, 0, 0));
  return Group(vec4(g.mean, g.opacity_logit), vec4(g.log_scale, core.constant_band.r));
}

Core load_core(uint table, uint splat) {
  return core_of(load_group(table, splat, 0), load_group(table, splat, 1));
}

void store_core(uint table, uint splat, Core core) {
  store_group(table, splat, 0, group_of(core, 0), kToNearest);
  store_group(table, splat, 1, group_of(core, 1), kToNearest);
}

#endif
