// Unsigned 64-bit arithmetic on (low, high) words, as a device need not have the type.
#ifndef COMMON_WIDE
#define COMMON_WIDE

uvec2 wide_add(uvec2 a, uvec2 b) {
  uint low = a.x + b.x;
  return uvec2(low, a.y + b.y + uint(low < a.x));
}

uvec2 wide_multiply(uvec2 a, uvec2 b) {
  uint high, low;
  umulExtended(a.x, b.x, high, low);
  return uvec2(low, high + a.x * b.y + a.y * b.x);
}

// By 1 to 31 bits.
uvec2 wide_shift_right(uvec2 a, uint bits) {
  return uvec2(a.x >> bits | a.y << (32 - bits), a.y >> bits);
}

bool wide_less(uvec2 a, uvec2 b) { return a.y < b.y || (a.y == b.y && a.x < b.x); }

// For a divisor below 2^63.
uvec2 wide_remainder(uvec2 a, uvec2 divisor) {
  uvec2 negated = wide_add(~divisor, uvec2(1, 0));
  uvec2 rest = uvec2(0);
  for (uint i = 0; i < 64; ++i) {
    rest = wide_add(rest, rest) | uvec2(a.y >> 31, 0);
    a = wide_add(a, a);
    if (!wide_less(rest, divisor)) rest = wide_add(rest, negated);
  }
  return rest;
}

#endif
