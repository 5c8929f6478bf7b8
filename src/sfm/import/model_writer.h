// Writes a model in COLMAP's binary format, with its tracks.
#pragma once

#include "sfm/import/pictures.h"

namespace splat::capture {

// The bytes of cameras.bin, images.bin and points3D.bin. Each number counts from 1.
std::string encode_cameras(const sfm::Reconstruction& model);
std::string encode_images(const sfm::Reconstruction& model, const std::vector<Picture>& pictures);
std::string encode_points(const sfm::Reconstruction& model);

}  // namespace splat::capture
