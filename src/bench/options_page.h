#pragma once

#include <string>

namespace splat::bench {

// The option table in Markdown: the text of docs/options.md.
std::string options_page();

}  // namespace splat::bench
