#include "run/backdrop.h"

#include <algorithm>
#include <charconv>

#include "base/errors.h"
#include "base/text_reader.h"
#include "run/edits.h"

namespace splat {
namespace {

// From 0 to 255. A shell takes # for a comment, so it may be left out.
std::optional<Vec3d> levels_in(std::string_view text) {
  if (const auto n = numbers_in(std::string(text), 3)) {
    const auto is_level = [](double v) { return v >= 0 && v <= 255 && v == std::floor(v); };
    if (!std::ranges::all_of(*n, is_level)) return std::nullopt;
    return Vec3d{n->at(0), n->at(1), n->at(2)};
  }
  if (text.starts_with('#')) text.remove_prefix(1);
  uint32_t bits = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(std::to_address(text.begin()), end, bits, 16).ptr != end) return std::nullopt;
  if (text.size() == 3)
    return 17.0 * Vec3<uint32_t>{bits >> 8, bits >> 4 & 15, bits & 15}.as<double>();
  if (text.size() == 6) return Vec3<uint32_t>{bits >> 16, bits >> 8 & 255, bits & 255}.as<double>();
  return std::nullopt;
}

}  // namespace

Backdrop::Backdrop(SettingSources& sources) {
  const auto is_background = [](const Assignment& typed) {
    return lower_case(typed.key) == "background";
  };
  std::string text;
  for (const Assignment& typed : sources.typed()) {
    if (!is_background(typed)) continue;
    is_typed_ = true;
    text = lower_case(without_spaces(typed.value));
  }
  std::erase(text, '"');  // As --set may have them.
  is_own_ = is_typed_ && text != "black" && text != "white";
  if (!is_own_) return;
  std::erase_if(sources.sets, is_background);
  std::erase_if(sources.flags, is_background);
  if (text == "none" || text == "transparent") return;
  const std::optional<Vec3d> levels = levels_in(text);
  if (!levels) {
    throw usage_error("--background takes {} from 0 to 255, not {}", kBackdropValues,
                      excerpt(text));
  }
  colour_ = ((1.0 / 255) * *levels).as<float>();
}

}  // namespace splat
