#include "sfm/features/features.h"

#include <atomic>
#include <thread>

#include "base/parallel.h"
#include "base/threads.h"
#include "sfm/features/cpu/extractor.h"

namespace splat::sfm {

std::vector<Features> find_features(size_t pictures, const ReadPicture& read,
                                    const FeatureOptions& options, std::optional<int> /*card*/,
                                    const Tick& tick) {
  const size_t count = std::min(options.count, kMostFeatures);
  std::vector<Features> features(pictures);
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  const std::thread::id caller = std::this_thread::get_id();
  const auto work = [&](size_t /*worker*/) {
    sift::Extractor extractor;
    try {
      for (size_t picture = next++; picture < pictures; picture = next++) {
        features[picture] = extractor.extract(read(picture), count);
        const double share = static_cast<double>(++done) / pictures;
        if (tick && std::this_thread::get_id() == caller) tick(share);
      }
    } catch (...) {
      next = pictures;
      throw;
    }
  };
  parallel_each(thread_count(), 1, work, Subnormals::flushed);
  return features;
}

}  // namespace splat::sfm
