#pragma once

#include "viewer/http.h"

namespace splat::viewer {

// Only what was built in: no path reaches the disk. Throws Refusal for any other.
Reply page_file(std::string_view path, const std::string& token);

}  // namespace splat::viewer
