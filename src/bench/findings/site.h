#pragma once

#include <filesystem>
#include <span>

#include "bench/findings/finding.h"

namespace splat::bench {

// Writes index.html, style.css and finding-<id>.html. The site has no scripts and loads nothing
// from elsewhere.
void write_site(const std::filesystem::path& folder, std::span<const Finding> findings);

}  // namespace splat::bench
