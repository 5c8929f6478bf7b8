// JSON as Python writes it, with NaN and Infinity.
#pragma once

#include <string_view>

#include "base/fs.h"
#include "base/json_reader.h"

namespace splat {

// The string, comment or run of spaces and digits that `text` starts with, else its first byte.
std::string_view first_json_token(std::string_view text);

// Numbers that JSON lacks become a string, which no key takes for a number.
JsonReader parse_python_json(const fs::path& path, std::string_view text);

// Whether a list holds such a number, or the null that other writers put for one.
bool holds_nan(const JsonReader& list);

}  // namespace splat
