// The counts go to the host and their sums come back.
#include "raster/cuda/step/binning.cuh"

namespace splat::cuda {
namespace {

void scan_on_host(Pipeline& pipeline, const Scan<uint32_t>& scan) {
  Queue& queue = pipeline.queue;
  uint32_t count = 0;
  queue.download(&count, scan.count.on_device, 1);
  std::vector<uint32_t> sums(count + 1);
  queue.download(sums.data(), scan.values, count);
  uint32_t running = 0;
  for (uint32_t& value : sums) running = plus(running, std::exchange(value, running));
  queue.upload(scan.sums, sums.data(), sums.size());
  queue.upload(scan.total, &running, 1);
}

const Registration<ScanCode> kScanHost{"scan", "host", scan_on_host};

}  // namespace
}  // namespace splat::cuda
