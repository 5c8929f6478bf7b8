// The two files that hold LPIPS's network.
#pragma once

#include <string_view>
#include <vector>

#include "base/fs.h"

namespace splat {

struct LpipsWeights {
  // A 3×3 convolution of VGG-16.
  struct Layer {
    int inputs, outputs;
    std::vector<float> weights;  // By filter, input channel, row and column.
    std::vector<float> biases;
    // For the last layer at each size: how much each of its channels counts in the distance.
    std::vector<float> importance{};
  };

  std::vector<Layer> layers;
};

// From a safetensors file of VGG-16 with torchvision's names. `path` names the file in errors.
LpipsWeights parse_vgg16(const fs::path& path, std::string_view bytes);

// Adds each `importance`, from a file that is laid out as the lpips package's weights/v0.1/vgg.pth.
// Its pickles are passed over, and never run.
void add_importance(LpipsWeights& weights, const fs::path& path, std::string_view bytes);

}  // namespace splat
