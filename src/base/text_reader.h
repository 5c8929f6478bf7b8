#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/fs.h"
#include "base/numbers.h"

namespace splat {

// Changes ASCII letters only.
std::string lower_case(std::string_view text);
inline std::string lower_name(const fs::path& path) { return lower_case(path.filename().string()); }
inline std::string lower_extension(const fs::path& path) {
  return lower_case(path.extension().string());
}

// With `to` in place of every `from`, which is not empty.
std::string replaced(std::string text, std::string_view from, std::string_view to);

// Without spaces and tabs at either end.
std::string_view without_spaces(std::string_view text);

// What read_text() gives, of a file that is mapped because it may be too large to copy.
std::string_view utf8_text(const fs::path& path, std::string_view bytes);

// A short, printable form of a file's text, in quotes, for a message.
std::string excerpt(std::string_view text);

// Walks through lines of words, in text that it does not own. Errors name the file and the line.
class TextReader {
 public:
  TextReader(fs::path path, std::string_view text) : path_(std::move(path)), unread_(text) {}

  // Moves to the next line that is neither blank nor a # comment. False at the end.
  bool next_line();
  // What is left of this line, without surrounding space.
  [[nodiscard]] std::string_view rest() const { return line_; }
  // The text after this line.
  [[nodiscard]] std::string_view unread() const { return unread_; }

  std::string_view word();
  template <class T>
  T number() {
    const std::string_view text = word();
    if (const std::optional<T> value = parse_number<T>(text)) return *value;
    fail(excerpt(text) + " is not a valid number here");
  }

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  fs::path path_;
  std::string_view unread_;
  std::string_view line_;
  size_t line_number_ = 0;
};

}  // namespace splat
