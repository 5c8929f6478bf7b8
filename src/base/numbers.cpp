#include "base/numbers.h"

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace splat::platform {

template <class T>
std::optional<T> number_from_strtod(std::string_view text) {
  // strtod would also take leading space, a plus sign and hexadecimal.
  if (text.empty() || text.front() <= ' ' || text.front() == '+' ||
      text.find_first_of("xX") != std::string_view::npos) {
    return std::nullopt;
  }
  // A program that embeds this one may have chosen a decimal comma.
  static locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string terminated(text);
  char* stop = nullptr;
  errno = 0;
  T value{};
  if constexpr (std::is_same_v<T, float>) {
    value = strtof_l(terminated.c_str(), &stop, plain);
  } else {
    value = strtod_l(terminated.c_str(), &stop, plain);
  }
  // ERANGE also marks subnormal numbers, which are valid.
  const bool fits = errno != ERANGE || (value != 0 && std::isfinite(value));
  return fits && stop == terminated.c_str() + text.size() ? std::optional(value) : std::nullopt;
}

template std::optional<float> number_from_strtod(std::string_view);
template std::optional<double> number_from_strtod(std::string_view);

}  // namespace splat::platform
