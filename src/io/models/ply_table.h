#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace splat {

class TextReader;

// The vertices of a PLY file, ASCII or binary, as rows of floats. They must be its first element.
class PlyTable {
 public:
  explicit PlyTable(const std::filesystem::path& path);

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t columns() const { return properties_.size(); }
  [[nodiscard]] std::optional<size_t> find_column(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& comments() const { return comments_; }
  [[nodiscard]] bool has_faces() const { return has_faces_; }

  // Fills `values` with one float for each column. Safe to call from several threads.
  void read_row(size_t row, float* values) const;

 private:
  enum class Encoding : char { kAscii, kLittleEndian, kBigEndian };
  struct Property {
    std::string name;
    size_t size;
    float (*load)(const char*);
  };

  void read_header(TextReader& text);
  void read_format(TextReader& text);
  void read_property(TextReader& text);
  void convert_ascii(TextReader& text);

  std::string bytes_;
  size_t data_start_ = 0;
  size_t rows_ = 0;
  size_t row_size_ = 0;
  Encoding encoding_ = Encoding::kAscii;
  bool plain_floats_ = true;  // Rows can be copied as they lie.
  bool has_faces_ = false;
  bool has_other_elements_ = false;
  std::vector<Property> properties_;
  std::vector<std::string> comments_;
};

}  // namespace splat
