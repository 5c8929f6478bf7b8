#pragma once

#include <map>
#include <string_view>

namespace splat::formats {

// The files of the web page in html/, by name.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace splat::formats
