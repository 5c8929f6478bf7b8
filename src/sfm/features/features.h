// SIFT.
#pragma once

#include "formats/images/image_io.h"
#include "sfm/types.h"

namespace splat::sfm {

// No picture should be larger on its longer side. A 360° one may be twice that.
inline constexpr int kFeatureSide = 2048;

// Gives a picture, on any thread. No feature is taken from where its alpha is under a half.
using ReadPicture = std::function<Photo(size_t picture)>;

struct FeatureOptions {
  size_t count = 4096;  // At most, for each picture.
  MemoryLimits memory;
  std::vector<ImageSize> sizes;  // That pictures have. They decide how many a card takes at once.
};

// The least of a card's memory that will do.
size_t least_card_bytes(const FeatureOptions& options);

// On the CUDA card with that index, or else on the CPU. Each picture is read once.
std::vector<Features> find_features(size_t pictures, const ReadPicture& read,
                                    const FeatureOptions& options, std::optional<int> card,
                                    const Tick& tick);

}  // namespace splat::sfm
