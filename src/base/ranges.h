#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace splat {

// What a function, or a pointer to a member, gives for each of the items.
template <class Items, class Function>
auto mapped(Items&& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (auto&& item : items) results.push_back(std::invoke(function, item));
  return results;
}

// The first item whose key is `wanted`, or null.
template <class Items, class Value, class Key>
auto* find_by(const Items& items, const Value& wanted, const Key& key) {
  const auto found = std::ranges::find(items, wanted, key);
  return found == std::end(items) ? nullptr : &*found;
}

}  // namespace splat
