// The member `world` of metrics.json, and what `info` says of it.
#pragma once

#include "base/json_reader.h"
#include "run/json.h"
#include "scene/world.h"

namespace splat {

OrderedJson world_json(const World& world);
World read_world(const JsonReader& json);

std::string about_world(const World& world);
std::string text_of(const Fix& fix);

}  // namespace splat
