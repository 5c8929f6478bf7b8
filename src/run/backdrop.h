// The --background of `render` and of a web page, which takes more than training's does.
#pragma once

#include <optional>

#include "config/settings.h"

namespace splat {

inline constexpr std::string_view kBackdropValues = "black, white, none, #RRGGBB or R,G,B";

class Backdrop {
 public:
  // Takes a typed background out of `sources`, unless it is one that the setting knows too.
  explicit Backdrop(SettingSources& sources);

  [[nodiscard]] bool is_typed() const { return is_typed_; }
  [[nodiscard]] bool is_none() const { return is_own_ && !colour_; }
  // Nothing for none.
  [[nodiscard]] std::optional<Vec3f> colour(const Settings& settings) const {
    return is_own_ ? colour_ : background_of(settings);
  }

 private:
  bool is_typed_ = false;
  bool is_own_ = false;
  std::optional<Vec3f> colour_;
};

}  // namespace splat
