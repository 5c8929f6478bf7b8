// Text that the build puts into the program; see CMakeLists.txt.
#pragma once

namespace splat::bench {

// The commit that was built, with "-dirty" after uncommitted changes; "unknown" outside git.
const char* build_commit();
// findings/site.css
const char* site_style();

}  // namespace splat::bench
