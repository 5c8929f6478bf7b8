#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fs.h"

namespace splat {

// Walks through rows of cells as spreadsheets save them, in text that it does not own. Errors name
// the file and the line.
class CsvReader {
 public:
  CsvReader(fs::path path, std::string_view text, char separator)
      : path_(std::move(path)), unread_(text), separator_(separator) {}

  // Moves to the next row that holds anything. False at the end.
  bool next_row();
  // Without quotes, surrounding space, or the empty cells at the row's end.
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }

  // With a decimal point or a decimal comma, but the same throughout the file.
  double number(size_t column);

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::string next_cell();

  fs::path path_;
  std::string_view unread_;
  char separator_;
  char decimal_mark_ = 0;
  size_t line_number_ = 0;
  std::vector<std::string> cells_;
};

}  // namespace splat
