// Joins matches into tracks, and chooses among those.
#pragma once

#include "sfm/mapping/links.h"

namespace splat::sfm {

// The strongest links go first. A match that would give a track two keypoints of one picture is
// left out. No track has a point yet.
std::vector<Track> build_tracks(const Evidence& evidence, const Model& model,
                                std::span<const Link> links);

std::vector<uint32_t> tracks_with_points(const Model& model);

// Tracks with a point, long ones first, until each picture has about `each` all over its area.
std::vector<uint32_t> choose_tracks(const Model& model, size_t each);

// How many of each picture's observations the last adjustment takes. The cost of one grows with the
// length of its track, so it is fewer where the pictures lie close together. It is fewer
// too where there are thousands of pictures.
size_t affordable_observations(const Model& model);

}  // namespace splat::sfm
