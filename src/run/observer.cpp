#include "run/observer.h"

#include <algorithm>

#include "base/process.h"
#include "run/json.h"

namespace splat {

void Observer::warn(const std::string& text) {
  warnings_.push_back(text);
  say(Level::warning, text);
}

void Observer::warn_all(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) warn(warning);
}

void Observer::check() {
  if (stop()) throw capture::Interrupted();
}

std::string Observer::with_warnings(const std::string& json) const {
  OrderedJson object = OrderedJson::parse(json);
  OrderedJson& list = object.emplace("warnings", OrderedJson::array()).first.value();
  // Through text, as the list's own have been, for names that are not UTF-8.
  for (const OrderedJson& warning : OrderedJson::parse(indented(warnings_))) {
    if (std::ranges::find(list, warning) == list.end()) list.push_back(warning);
  }
  // A program may be waiting for the one line.
  return json.find('\n') == std::string::npos ? object.dump() : indented(object);
}

}  // namespace splat
