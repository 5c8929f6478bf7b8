// One block scans everything, in one launch.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

__global__ void scan_in_one_block(Scan<uint32_t> scan) {
  await_earlier_kernels();
  scan_range(scan, {0, scan.count.get()}, 0U);
}

void scan_flat(Pipeline& pipeline, const Scan<uint32_t>& scan) {
  pipeline.queue.launch(scan_in_one_block, pipeline.as_chosen({1, 1024}), scan);
}

const Registration<ScanCode> kScanDeviceFlat{"scan", "device_flat", scan_flat};

}  // namespace
}  // namespace splat::cuda
