// Apple's C++ library has std::from_chars for floating point only from macOS 26.
#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>

namespace splat::platform {

// As `number_from`, through the C library. For float and double.
template <class T>
std::optional<T> number_from_strtod(std::string_view text);

#ifdef __APPLE__
template <class T>
constexpr bool kHasFromChars = std::is_integral_v<T>;
#else
template <class T>
constexpr bool kHasFromChars = true;
#endif

// What std::from_chars reads, if that is the whole of `text`.
template <class T>
std::optional<T> number_from(std::string_view text) {
  if constexpr (kHasFromChars<T>) {
    T value{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
    return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
  } else {
    return number_from_strtod<T>(text);
  }
}

}  // namespace splat::platform
