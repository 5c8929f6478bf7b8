// What the kernels of the density primitives share. Most have a thread for each of arguments.count
// items, and take arrays as operands.
#ifndef EDIT_OPERANDS
#define EDIT_OPERANDS

layout(local_size_x = kThreads) in;

#define OPERAND(n) BUFFER(kOperandSlot + n)
// Operand n's item, or `otherwise` if the caller gave no array.
#define ITEM(n, array, i, otherwise) ((arguments.present >> n & 1) != 0 ? array[i] : otherwise)

// A new splat's entry in an array of parents is an old splat's index, and perhaps this bit.
const uint kFreshMoments = 0x80000000u;

uint item() { return workgroup() * kThreads + lane(); }

#endif
