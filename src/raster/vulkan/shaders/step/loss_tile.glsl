// The pixels of one workgroup of ssim_tile: as many as 32 KB of shared memory allow.
#ifndef STEP_LOSS_TILE
#define STEP_LOSS_TILE

const int kLossWidth = 32;
const int kLossHeight = 24;

#endif
