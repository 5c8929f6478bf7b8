// What the poses of RealityScan, Metashape and OpenSfM have in common: one file, which names photos
// but does not say where they are.
#pragma once

#include <string>
#include <vector>

#include "data/capture.h"
#include "data/file_finder.h"
#include "data/json_pose.h"

namespace splat {

// Adds a shot whose camera has this pose in the world, or a warning if the pose is not finite.
void add_posed_shot(Capture& capture, Shot shot, const RigidTransform& world_from_camera);

// Finds the photos and masks of a capture whose source is its file of poses.
void find_exported_photos(FileFinder& finder, Capture& capture);

// The warning for a file whose largest `part`, of `sizes` photos each, is the only one used.
std::string parts_left_out(std::string_view part, const std::vector<size_t>& sizes);

// For poses that come without points: takes a point cloud beside their file, if the cameras see it.
void find_nearby_cloud(Capture& capture);

}  // namespace splat
