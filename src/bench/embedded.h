// Text that the build puts into the program; see CMakeLists.txt.
#pragma once

#include <map>
#include <string_view>

namespace splat::bench {

// The commit that was built, with "-dirty" after uncommitted changes; "unknown" outside git.
const char* build_commit();
// By file name.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace splat::bench
