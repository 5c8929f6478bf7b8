#include "data/readers/python_json.h"

#include <algorithm>

#include "base/errors.h"
#include "data/limits.h"

namespace splat {

std::string_view first_json_token(std::string_view text) {
  const auto is_plain = [](char c) { return c == ' ' || c == '\n' || (c >= '0' && c <= '9'); };
  if (is_plain(text.front())) return {text.begin(), std::ranges::find_if_not(text, is_plain)};
  size_t last = 0;
  if (text.starts_with("//")) last = text.find_first_of("\r\n");
  if (text.starts_with("/*")) last = std::min(text.find("*/", 2), text.size()) + 1;
  if (text.starts_with('"')) {
    for (last = 1; last < text.size() && text[last] != '"';) last += text[last] == '\\' ? 2 : 1;
  }
  return text.substr(0, std::min(last, text.size() - 1) + 1);
}

JsonReader parse_python_json(const fs::path& path, std::string_view text) {
  std::string json;
  json.reserve(text.size());
  int depth = 0;
  size_t commas = 0;  // In the member of the file that is being passed.
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view token = first_json_token(rest);
    bool is_finite = true;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!rest.starts_with(word)) continue;
      token = word;
      is_finite = false;
    }
    if (token == "]" || token == "}") --depth;
    if ((token == "[" || token == "{") && ++depth > kMaxJsonDepth) {
      throw file_error(path, "is nested more than {} deep", kMaxJsonDepth);
    }
    if (depth < 2) commas = 0;
    if (depth == 2 && token == "," && ++commas == kMaxPhotos) {
      throw file_error(path, "lists over {} frames or names", kMaxPhotos);
    }
    json += is_finite ? token : R"("NaN")";
    rest.remove_prefix(token.size());
  }
  return {path, json};
}

bool holds_nan(const JsonReader& list) {
  return std::ranges::any_of(list.items(), [](const JsonReader& item) {
    return item.is_null() || (item.is_text() && item.text() == "NaN");
  });
}

}  // namespace splat
