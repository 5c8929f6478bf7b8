#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fs.h"

namespace splat {

class TextReader;

// One element of a PLY file, as rows of numbers. Reading is safe from several threads.
class PlyTable {
 public:
  static constexpr size_t kMaxColumns = 1024;

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t columns() const { return properties_.size(); }
  [[nodiscard]] std::optional<size_t> find_column(std::string_view name) const;

  // The largest value of a column's type, if that is an unsigned integer.
  [[nodiscard]] std::optional<double> top_of(size_t column) const;
  // Whether a column's values can be finer than a float's.
  [[nodiscard]] bool is_wide(size_t column) const {
    return properties_[column].size == sizeof(double);
  }

  [[nodiscard]] std::string_view bytes_of_rows(size_t first, size_t count) const {
    return data_.substr(first * row_size_, count * row_size_);
  }
  // Fills `values` with one number for each column. Only a double holds every 32-bit integer.
  void read_row(size_t row, float* values) const;
  void read_row(size_t row, double* values) const;

 private:
  friend class PlyFile;
  struct Property {
    std::string name;
    size_t size;
    double (*load)(const char*);
    double top;  // See top_of; else 0.
  };

  void read_property(TextReader& text);
  template <class T>
  void convert_row(size_t row, T* values) const;

  std::string name_;
  size_t rows_ = 0;
  size_t row_size_ = 0;
  std::string_view data_;
  bool big_endian_ = false;
  bool all_floats_ = true;
  bool has_list_ = false;
  std::vector<Property> properties_;
};

// A PLY file, ASCII or binary, in bytes that it does not own. Its tables are its elements up to the
// first that has a list; of an ASCII file, only the first element.
class PlyFile {
 public:
  PlyFile(const fs::path& path, std::string_view bytes);
  PlyFile(const PlyFile&) = delete;
  PlyFile& operator=(const PlyFile&) = delete;

  [[nodiscard]] const PlyTable* find_table(std::string_view name) const;
  // These throw FileError for what is absent.
  [[nodiscard]] const PlyTable& table(std::string_view name) const;
  [[nodiscard]] std::vector<size_t> columns(const PlyTable& table,
                                            const std::vector<std::string>& names) const;

  [[nodiscard]] std::span<const std::string_view> comments() const { return comments_; }
  [[nodiscard]] bool has_comment(std::string_view comment) const;
  [[nodiscard]] bool has_faces() const { return has_faces_; }

 private:
  void read_header(TextReader& text);
  void add_comment(const TextReader& text);
  void read_format(TextReader& text);
  void convert_ascii(TextReader& text);

  fs::path path_;
  bool ascii_ = false;
  bool big_endian_ = false;
  bool has_faces_ = false;
  std::string converted_;
  std::vector<PlyTable> tables_;
  std::vector<std::string_view> comments_;
};

}  // namespace splat
