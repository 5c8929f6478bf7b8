// One digit of a stable radix sort, from bit arguments.first. A thread takes a run of keys. Pass 0
// counts its digits, and once those are scanned, pass 1 moves the keys and their values. The values
// start as the keys' places.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"
#include "edit/scanned.glsl"

OPERAND(2) readonly Keys { uint keys[]; };
OPERAND(3) readonly Values { uint values[]; };
OPERAND(4) writeonly MovedKeys { uint moved_keys[]; };
OPERAND(5) writeonly MovedValues { uint moved_values[]; };

const uint kDigits = 1u << kDigitBits;

uvec4 counts = uvec4(0);  // A byte for each digit.

uint count_of(uint digit) { return counts[digit / 4] >> 8 * (digit % 4) & 0xff; }

void main() {
  uint runs = divide_up(arguments.count, kKeysPerThread);
  if (item() >= runs) return;
  uint end = min((item() + 1) * kKeysPerThread, arguments.count);
  for (uint i = item() * kKeysPerThread; i < end; ++i) {
    uint key = keys[i];
    uint digit = (key >> arguments.first) % kDigits;
    if (kPass == 1) {
      uint place = start_of(digit * runs + item()).x + count_of(digit);
      moved_keys[place] = key;
      moved_values[place] = arguments.first == 0 ? i : values[i];
    }
    counts += uvec4(equal(uvec4(digit / 4), uvec4(0, 1, 2, 3))) << 8 * (digit % 4);
  }
  if (kPass == 1) return;
  UNROLL for (uint digit = 0; digit < kDigits; ++digit) within[digit * runs + item()] =
      count_of(digit);
}
