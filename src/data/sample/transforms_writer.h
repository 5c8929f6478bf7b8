// The text of a Blender dataset's files of poses.
#pragma once

#include <span>
#include <string>

#include "camera/camera.h"

namespace splat::sample {

// The pose, as the value of "transform_matrix".
std::string matrix_json(const Camera& camera);

// `more`, here and below, is further members, each after a comma.
std::string frame_json(const std::string& path, const Camera& camera, const std::string& more = {});
std::string transforms_json(double field_of_view, std::span<const std::string> frames,
                            const std::string& more = {});

}  // namespace splat::sample
