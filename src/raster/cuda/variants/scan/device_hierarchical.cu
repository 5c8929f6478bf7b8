// Many blocks scan a share each.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

void scan_hierarchically(Pipeline& pipeline, const Scan<uint32_t>& scan) {
  scan_in_two_passes(pipeline.queue, pipeline.workspace, scan);
}

const Registration<ScanCode> kScanDeviceHierarchical{"scan", "device_hierarchical",
                                                     scan_hierarchically};

}  // namespace
}  // namespace splat::cuda
