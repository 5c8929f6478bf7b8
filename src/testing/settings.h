// For tests only.
#pragma once

#include <initializer_list>

#include "config/settings.h"
#include "testing/files.h"

namespace splat {

// As if each were given with --set.
inline Settings settings_with(std::initializer_list<std::string_view> sets,
                              Purpose purpose = Purpose::train, SettingSources sources = {}) {
  for (const std::string_view text : sets) sources.sets.push_back(parse_set(text));
  return load_settings(sources, purpose);
}

}  // namespace splat
