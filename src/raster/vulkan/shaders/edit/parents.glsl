// A new splat's entry in an array of parents is an old splat's index, and perhaps this bit.
#ifndef EDIT_PARENTS
#define EDIT_PARENTS

const uint kFreshMoments = 0x80000000u;

#endif
