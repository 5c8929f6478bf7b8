// An option that is accepted takes effect. These refuse the others, with UsageError.
#pragma once

#include <functional>
#include <string_view>

#include "config/settings.h"

namespace splat {

// `why` goes on from "<what> would have no effect", as in "without --view" or ": it is off".
void require_effect(bool has_effect, std::string_view what, std::string_view why);

// For the settings that were typed. `why` is empty for one that has an effect.
void require_effects(const SettingSources& sources,
                     const std::function<std::string_view(const Assignment&)>& why);

}  // namespace splat
