// Whether a place has room for new poses, and what must leave it first.
#pragma once

#include <set>

#include "sfm/import/source.h"

namespace splat::capture {

// A place that the user named may hold anything that the dataset would not replace, or get mixed up
// with. Throws for the rest.
void require_room(const fs::path& place, const Source& source);

// What splat wrote in the place, but for its record, and whatever else is in the way of `arriving`.
// All are paths from the place.
std::set<fs::path> departures(const Source& source, const fs::path& place,
                              const std::vector<fs::path>& arriving);

}  // namespace splat::capture
