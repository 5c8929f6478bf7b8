// What a run leaves for people to look at.
#pragma once

#include <span>
#include <string>

#include "formats/checkpoint.h"
#include "raster/engine.h"

namespace splat {

// Up to four of the views, each photo to the left of its render.
Photo preview(std::span<const View> views, Vec3f background,
              const std::function<Image(const Camera&)>& render);

// At full size, with the photo on the left.
Photo side_by_side(const Photo& photo, const Image& render, Vec3f background);

// Loss, PSNR and splat count against time.
std::string chart_svg(std::span<const LogRow> log);

std::string log_csv(std::span<const LogRow> log);

}  // namespace splat
