// A web page that holds its renderer, and holds or streams a scene. The viewer's page is built on
// the same scripts.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/fs.h"
#include "camera/orbit.h"
#include "model/splats.h"

namespace splat {

// Of the streamed SOG that goes with a page that streams.
fs::path index_beside(const fs::path& page);

// Throws Error for so many splats that no browser could show them at once.
void require_fits_in_page(const Splats& splats);

inline std::array<double, 3> list_of(Vec3d v) { return {v.x, v.y, v.z}; }

std::string css_colour(Vec3f colour);

// As pose.js has it.
nlohmann::json pose_json(const Orbit& pose);

// ASCII, and safe inside a script element.
std::string page_text(const nlohmann::json& json);

}  // namespace splat
