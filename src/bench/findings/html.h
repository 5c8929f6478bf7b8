#pragma once

#include <string>
#include <string_view>

#include "bench/findings/finding.h"

namespace splat::bench {

// Safe between tags and inside a quoted attribute.
std::string escape(std::string_view text);

std::string badge(Verdict verdict);

// A bar for each reading, on one scale that includes zero. Labels are HTML and the SVG is placed
// in percentages, so text keeps its size at any width.
std::string chart(const Figure& figure);

}  // namespace splat::bench
