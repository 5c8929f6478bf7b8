// A run's model lies in the frame of the dataset that it was trained on.
#pragma once

#include <filesystem>

#include "train/inputs.h"

namespace splat {

// The folder of a run's own model or checkpoint. Any other path stays as it is.
std::filesystem::path run_of(const std::filesystem::path& model);

// What takes the model's positions into the dataset's frame. Two sets of cameras from one survey
// are each moved to the origin, by different amounts.
Vec3d shift_into(const Dataset& dataset, const std::filesystem::path& model);

// As open_dataset(), but in the model's frame.
Dataset open_dataset_for(const std::filesystem::path& model, const std::filesystem::path& data,
                         const Settings& settings, Decode decode);

}  // namespace splat
