#pragma once

#include <pugixml.hpp>
#include <vector>

#include "data/lens.h"

namespace splat {

// The `count` numbers that an element holds. Anything else is an Error.
std::vector<double> numbers_in(pugi::xml_node element, size_t count);

// The lens of a camera, which may have a calibration of its own beside its sensor's.
Lens read_metashape_lens(pugi::xml_node sensor, pugi::xml_node camera);

}  // namespace splat
