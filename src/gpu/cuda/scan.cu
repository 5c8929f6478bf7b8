#include "gpu/cuda/scan.cuh"

namespace splat::cuda {
namespace {

constexpr uint32_t kScanThreads =
    512;  // Also the most blocks, so that one thread reads each share.

template <class T>
__global__ void sum_shares(Scan<T> scan, T* shares) {
  const Range range = block_share(scan.count.get());
  T sum{};
  for (uint32_t i = range.begin + threadIdx.x; i < range.end; i += kScanThreads)
    sum = plus(sum, scan.value(i));
  const T total = block_prefix(sum).total;
  if (threadIdx.x == 0) shares[blockIdx.x] = total;
}

template <class T>
__global__ void scan_shares(Scan<T> scan, const T* shares) {
  const T carry = block_prefix(threadIdx.x < blockIdx.x ? shares[threadIdx.x] : T{}).total;
  scan_range(scan, block_share(scan.count.get()), carry);
}

}  // namespace

template <class T>
void scan_in_two_passes(Queue& queue, Workspace& workspace, const Scan<T>& scan) {
  // Room for either type, so that the buffer never moves.
  T* shares = workspace.get<T>("scan_shares", kScanThreads * sizeof(Word64) / sizeof(T));
  const Grid grid{clamped(divide_up(scan.count.limit, 4 * kScanThreads), 1U, kScanThreads),
                  kScanThreads};
  queue.launch(sum_shares<T>, grid, scan, shares);
  queue.launch(scan_shares<T>, grid, scan, shares);
}

template void scan_in_two_passes(Queue&, Workspace&, const Scan<uint32_t>&);
template void scan_in_two_passes(Queue&, Workspace&, const Scan<Word64>&);

}  // namespace splat::cuda
