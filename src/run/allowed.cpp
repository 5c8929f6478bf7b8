#include "run/allowed.h"

#include <fmt/format.h>

#include "base/errors.h"
#include "config/setting_types.h"

namespace splat {
namespace {

template <class Parse>
auto naming(std::string_view option, const Parse& parse) {
  try {
    return parse();
  } catch (const UsageError& cause) {
    throw usage_error("{} {}", option, cause.what());
  }
}

}  // namespace

template <class Number>
Number Allowed<Number>::parse(std::string_view text) const {
  const std::string range = fmt::format("number from {} to {}", low, high);
  return naming(option, [&] {
    if constexpr (std::is_integral_v<Number>) {
      return static_cast<Number>(setting_types::parse_whole(text, low, high, "a whole " + range));
    } else {
      return setting_types::parse_number(text, low, high, "a " + range);
    }
  });
}

template <class Number>
void Allowed<Number>::check(std::optional<Number> value) const {
  if (value) static_cast<void>(parse(fmt::to_string(*value)));
}

template struct Allowed<int>;
template struct Allowed<double>;

std::string one_of(std::string_view option, const std::string& value,
                   std::span<const std::string_view> names) {
  if (value.empty()) return value;
  return std::string(
      names[naming(option, [&] { return setting_types::parse_choice(value, names); })]);
}

void require_given(bool is_given, std::string_view name) {
  if (!is_given) throw usage_error("{} needs a value", name);
}

Vec3d axis_named(std::string_view name) {
  const double sign = name.starts_with('-') ? -1 : 1;
  return {name.back() == 'x' ? sign : 0, name.back() == 'y' ? sign : 0,
          name.back() == 'z' ? sign : 0};
}

}  // namespace splat
