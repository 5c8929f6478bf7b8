#pragma once

#include <span>

#include "base/fs.h"
#include "bench/findings/finding.h"

namespace splat::bench {

// Writes index.html, style.css and finding-<id>.html. The site has no scripts and loads nothing
// from elsewhere.
void write_site(const fs::path& folder, std::span<const Finding> findings);

}  // namespace splat::bench
