#include "base/text_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"

namespace splat {
namespace {

bool is_space(char c) { return c == ' ' || c == '\t'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string_view without_spaces(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view utf8_text(const fs::path& path, std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    throw FileError(path, "is UTF-16 text; save it as UTF-8");
  }
  return bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLongest = 60;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > kLongest ? "..." : "");
}

bool TextReader::next_line() {
  // A photo's keypoints take a few MiB.
  constexpr size_t kLongestLine = size_t{64} << 20;
  while (!unread_.empty()) {
    const std::string_view ahead = unread_.substr(0, kLongestLine + 1);
    const std::string_view line(ahead.begin(), std::ranges::find_if(ahead, is_line_end));
    unread_.remove_prefix(line.size());
    if (unread_.starts_with("\r\n")) unread_.remove_prefix(1);
    if (!unread_.empty()) unread_.remove_prefix(1);
    ++line_number_;
    if (line.size() > kLongestLine) fail(fmt::format("is over {} MiB long", kLongestLine >> 20));
    line_ = without_spaces(line);
    if (!line_.empty() && !line_.starts_with('#')) return true;
  }
  line_ = {};
  return false;
}

std::string_view TextReader::word() {
  if (line_.empty()) fail("a value is missing");
  const std::string_view word(line_.begin(), std::ranges::find_if(line_, is_space));
  line_ = without_spaces(line_.substr(word.size()));
  return word;
}

void TextReader::fail(const std::string& cause) const {
  throw file_error(path_, "line {}: {}", line_number_, cause);
}

}  // namespace splat
