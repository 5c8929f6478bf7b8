#include "data/readers/csv_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text_reader.h"

namespace splat {

std::string CsvReader::next_cell() {
  unread_.remove_prefix(std::min(unread_.find_first_not_of(' '), unread_.size()));
  std::string cell;
  // Two quotes in a row stand for one.
  for (bool is_first = true; unread_.starts_with('"'); is_first = false) {
    const size_t close = unread_.find('"', 1);
    if (close == std::string_view::npos) break;
    cell += is_first ? unread_.substr(1, close - 1) : unread_.substr(0, close);
    unread_.remove_prefix(close + 1);
  }
  const std::string_view rest(unread_.begin(), std::ranges::find_if(unread_, [&](char c) {
                                return c == separator_ || c == '\n' || c == '\r';
                              }));
  unread_.remove_prefix(rest.size());
  return std::string(without_spaces(cell += rest));
}

bool CsvReader::next_row() {
  constexpr size_t kMostCells = 16384;  // As in a spreadsheet.
  for (cells_.clear(); cells_.empty() && !unread_.empty();) {
    ++line_number_;
    for (bool is_last = false; !is_last;) {
      if (cells_.size() == kMostCells) fail(fmt::format("has over {} cells", kMostCells));
      cells_.push_back(next_cell());
      is_last = !unread_.starts_with(separator_);
      if (unread_.starts_with("\r\n")) unread_.remove_prefix(1);
      if (!unread_.empty()) unread_.remove_prefix(1);
    }
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }
  return !cells_.empty();
}

double CsvReader::number(size_t column) {
  if (column >= cells_.size() || cells_[column].empty()) {
    fail(fmt::format("column {} is empty", column + 1));
  }
  std::string text = cells_[column];
  for (char& c : text) {
    if (c != '.' && c != ',') continue;
    if (decimal_mark_ != 0 && decimal_mark_ != c) {
      fail(
          fmt::format("at {}, numbers have both points and commas; save them with one decimal "
                      "mark and no thousands separators",
                      excerpt(cells_[column])));
    }
    decimal_mark_ = std::exchange(c, '.');
  }
  if (const std::optional<double> value = parse_number<double>(text)) return *value;
  fail(excerpt(cells_[column]) + " is not a valid number here");
}

void CsvReader::fail(const std::string& cause) const {
  throw file_error(path_, "line {}: {}", line_number_, cause);
}

}  // namespace splat
