#include "config/effect.h"

#include "base/errors.h"

namespace splat {

void require_effect(bool has_effect, std::string_view what, std::string_view why) {
  if (has_effect) return;
  throw usage_error("{} would have no effect{}{}", what, why.starts_with(':') ? "" : " ", why);
}

void require_effects(const SettingSources& sources,
                     const std::function<std::string_view(const Assignment&)>& why) {
  for (const Assignment& typed : sources.typed()) {
    require_effect(why(typed).empty(), typed.origin + ": " + typed.key, why(typed));
  }
}

}  // namespace splat
