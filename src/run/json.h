#pragma once

#include <nlohmann/json.hpp>

#include "model/sky.h"

namespace splat {

using OrderedJson = nlohmann::ordered_json;

// File names need not be UTF-8.
inline std::string indented(const OrderedJson& json) {
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

inline OrderedJson triple(Vec3d v) { return {v.x, v.y, v.z}; }

inline OrderedJson sky_json(SkyMark sky) {
  return {{"centre", triple(sky.centre)}, {"radius", sky.radius}};
}

}  // namespace splat
