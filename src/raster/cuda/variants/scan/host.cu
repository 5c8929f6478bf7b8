// The counts go to the host and their sums come back.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

void scan_on_host(Pipeline& pipeline, const Scan<uint32_t>& scan) {
  Queue& queue = pipeline.queue;
  uint32_t count = 0;
  queue.download(&count, scan.count.on_device, 1);
  std::vector<uint32_t> values(size_t{count} * scan.stride);
  queue.download(values.data(), scan.values, values.size());
  std::vector<uint32_t> sums(count + 1);
  for (size_t i = 0; i < count; ++i) sums[i + 1] = plus(sums[i], values[i * scan.stride]);
  queue.upload(scan.sums, sums.data(), sums.size());
  queue.upload(scan.total, &sums.back(), 1);
}

const Registration<ScanCode> kScanHost{"scan", "host", scan_on_host};

}  // namespace
}  // namespace splat::cuda
