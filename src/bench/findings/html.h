#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/fs.h"
#include "bench/findings/finding.h"

namespace splat::bench {

// Safe between tags and inside a quoted attribute.
std::string escape(std::string_view text);

std::string badge(Verdict verdict);

// A bar for each reading, on one scale that includes zero. Labels are HTML and the SVG is placed
// in percentages, so text keeps its size at any width.
std::string chart(const Figure& figure);

// Writes index.html, style.css and finding-<id>.html. The site has no scripts and loads nothing
// from elsewhere.
void write_site(const fs::path& folder, std::span<const Finding> findings);

}  // namespace splat::bench
