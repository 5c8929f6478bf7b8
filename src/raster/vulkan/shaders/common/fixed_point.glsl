// Sums that need neither float nor 64-bit atomics, and do not depend on the order of threads.
// A sum is two signed words, worth whole + fraction / 2^32. The fraction is added first, and its
// overflow goes into the whole, which is seldom touched.
#ifndef COMMON_FIXED_POINT
#define COMMON_FIXED_POINT

ivec2 to_fixed(float value) {
  const float kLargestInt = 2147483520.0;
  float whole = clamp(roundEven(value), -kLargestInt, kLargestInt);
  float fraction = clamp(roundEven((value - whole) * 4294967296.0), -kLargestInt, kLargestInt);
  return ivec2(fraction, whole);
}

vec4 from_fixed(ivec4 fractions, ivec4 wholes) {
  return vec4(wholes) + vec4(fractions) * (1.0 / 4294967296.0);
}

int carry(int before, int added) {
  uint after = uint(before) + uint(added);
  return ((uint(before) ^ after) & (uint(added) ^ after)) >> 31 != 0 ? sign(added) : 0;
}

#define ADD_FIXED(fraction, whole, value)                                \
  {                                                                      \
    ivec2 words = to_fixed(value);                                       \
    int wholes = words.y + carry(atomicAdd(fraction, words.x), words.x); \
    if (wholes != 0) atomicAdd(whole, wholes);                           \
  }

#endif
