// From a name in the option table to its code. A CUDA variant's file registers itself:
//
//   const Registration<StageCode> kGlobalRadix{"tile_sort", "global_radix", sort_globally};
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "config/options.h"

namespace splat {

template <class Code>
class Registration {
 public:
  Registration(std::string_view option, std::string_view variant, Code code) noexcept {
    all().emplace(Key{option, variant}, code);
  }

  static const Code& find(std::string_view option, std::string_view variant) {
    const auto found = all().find({option, variant});
    if (found == all().end()) {
      throw std::logic_error("no file registers " + std::string(option) + " = " +
                             std::string(variant));
    }
    return found->second;
  }

 private:
  using Key = std::pair<std::string_view, std::string_view>;

  static std::map<Key, Code>& all() {
    static std::map<Key, Code> registered;
    return registered;
  }
};

// A resolved backend, which remembers the choices that have steered any work.
class Selection {
 public:
  explicit Selection(Backend backend) : backend_(std::move(backend)) {}

  template <class Code>
  const Code& code(std::string_view option) {
    return Registration<Code>::find(option, use(option));
  }
  // For variants that are a template argument or a branch of shared code. False for an option
  // that the engine lacks.
  bool is(std::string_view option, std::string_view variant) {
    return backend_.contains(option) && use(option) == variant;
  }
  std::string_view use(std::string_view option) {
    const auto& [name, variant] = *backend_.find(option);
    used_.try_emplace(name, variant);
    return variant;
  }

  // For a choice that has to wait for the data.
  void choose(const std::string& option, std::string_view variant) {
    used_.erase(option);
    backend_.at(option) = variant;
  }

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] std::set<std::string> used() const {
    std::set<std::string> names;
    for (const auto& [option, variant] : used_)
      names.insert(std::string(option) + "=" + std::string(variant));
    return names;
  }

 private:
  Backend backend_;
  std::map<std::string_view, std::string_view> used_;
};

}  // namespace splat
