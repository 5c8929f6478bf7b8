// A web page that holds a scene and its renderer. The viewer's page is built on the same scripts.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "camera/orbit.h"

namespace splat {

inline std::array<double, 3> list_of(Vec3d v) { return {v.x, v.y, v.z}; }

std::string css_colour(Vec3f colour);

// As pose.js has it.
nlohmann::json pose_json(const Orbit& pose);

// ASCII, and safe inside a script element.
std::string page_text(const nlohmann::json& json);

}  // namespace splat
