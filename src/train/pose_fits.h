// Corrections of the training views' poses. There is a fit for each view.
#pragma once

#include <span>

#include "formats/checkpoint.h"
#include "train/layout.h"

namespace splat {

// Moves the fit's pose by about `radians`, for a subject at `depth`. Its visits count this one.
void step_pose(ViewFit& fit, const PoseGradient<double>& gradient, double depth, double radians);

double subject_depth(const Camera& camera, const Layout& layout);

// Takes out the small turn, shift and scaling of the world that best explains the corrections.
void centre_poses(std::span<ViewFit> fits, std::span<const View> views);

// The median angle by which a correction moves the subject otherwise than those of the views
// nearby. Poses that were wrong scatter so. Good ones drift together, as the model bends.
double pose_scatter(std::span<const ViewFit> fits, std::span<const View> views,
                    const Layout& layout);

}  // namespace splat
