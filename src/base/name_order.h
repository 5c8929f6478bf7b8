#pragma once

#include <cstring>
#include <string>

namespace splat {

// Puts 9.jpg before 10.jpg.
inline bool is_earlier(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace splat
