// Each splat's BlendSums, in order. They are zero between steps. In fixed point a splat has twelve
// fractions and then twelve wholes.
#ifndef STEP_SUMS
#define STEP_SUMS

// What 1 is stored as. Higher moments get more range, enough for a splat that fills a 4K image.
float sum_unit(uint index) {
  return index == 0 || index >= 6 ? 1 : index < 3 ? 1.0 / 8 : 1.0 / 1024;
}

#endif
