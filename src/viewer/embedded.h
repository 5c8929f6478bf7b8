#pragma once

#include <map>
#include <string_view>

namespace splat::viewer {

// The files in page/, by name.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace splat::viewer
