#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

namespace splat {

// The number that is the whole of `text`, in any locale. One too large for T is none, and one too
// small is zero.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const char* begin = std::to_address(text.begin());
  const char* end = begin + text.size();
  T value{};
  if constexpr (std::is_integral_v<T>) {
    const auto [stop, error] = std::from_chars(begin, end, value);
    if (error != std::errc{} || stop != end) return std::nullopt;
  } else {
    // Apple's std::from_chars reads floating point only from macOS 26.
    const auto [stop, error] = fast_float::from_chars(begin, end, value);
    if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
    // Debian 12's version does not report an overflow.
    if (std::isinf(value) && text.find_first_of("iI") == text.npos) return std::nullopt;
  }
  return value;
}

}  // namespace splat
