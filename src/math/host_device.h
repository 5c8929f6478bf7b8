#pragma once

// Marks a function that every engine shares, on the host and on the GPU.
#ifdef __CUDACC__
#define SPLAT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define SPLAT_HOST_DEVICE inline
#endif
