#include "formats/models/ply_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "base/byte_reader.h"
#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"

namespace splat {
namespace {

constexpr size_t kMaxElements = 64;
constexpr size_t kMaxComments = 65536;

struct ScalarType {
  std::string_view name, alias;
  size_t size;
  double (*load)(const char*);
  double top;
};

template <class T>
constexpr ScalarType scalar_type(std::string_view name, std::string_view alias) {
  return {name, alias, sizeof(T),
          [](const char* bytes) {
            T value;
            std::memcpy(&value, bytes, sizeof(T));
            return static_cast<double>(value);
          },
          std::is_unsigned_v<T> ? static_cast<double>(std::numeric_limits<T>::max()) : 0};
}

constexpr std::array kTypes{
    scalar_type<float>("float", "float32"), scalar_type<double>("double", "float64"),
    scalar_type<int8_t>("char", "int8"),    scalar_type<uint8_t>("uchar", "uint8"),
    scalar_type<int16_t>("short", "int16"), scalar_type<uint16_t>("ushort", "uint16"),
    scalar_type<int32_t>("int", "int32"),   scalar_type<uint32_t>("uint", "uint32")};

}  // namespace

void PlyTable::read_property(TextReader& text) {
  const std::string_view type_name = text.word();
  if (type_name == "list") {
    has_list_ = true;
    return;
  }
  const auto* type = std::ranges::find_if(
      kTypes, [&](const ScalarType& t) { return t.name == type_name || t.alias == type_name; });
  if (type == kTypes.end()) text.fail("a property cannot be of type " + excerpt(type_name));
  const std::string_view name = text.word();
  if (find_column(name)) text.fail("a second property is called " + excerpt(name));
  if (columns() == kMaxColumns) text.fail(fmt::format("over {} properties", kMaxColumns));
  properties_.push_back({std::string(name), type->size, type->load, type->top});
  row_size_ += type->size;
  all_floats_ &= type->name == "float";
}

std::optional<size_t> PlyTable::find_column(std::string_view name) const {
  const auto found = std::ranges::find(properties_, name, &Property::name);
  if (found == properties_.end()) return std::nullopt;
  return found - properties_.begin();
}

std::optional<double> PlyTable::top_of(size_t column) const {
  const double top = properties_[column].top;
  return top > 0 ? std::optional(top) : std::nullopt;
}

template <class T>
void PlyTable::convert_row(size_t row, T* values) const {
  const char* source = &data_[row * row_size_];
  std::array<char, sizeof(double)> swapped{};
  for (const Property& property : properties_) {
    const char* value = std::exchange(source, source + property.size);
    if (big_endian_) {
      std::reverse_copy(value, source, swapped.begin());
      value = swapped.data();
    }
    *values++ = static_cast<T>(property.load(value));
  }
}

void PlyTable::read_row(size_t row, float* values) const {
  if (all_floats_ && !big_endian_) {
    std::memcpy(values, &data_[row * row_size_], row_size_);
  } else {
    convert_row(row, values);
  }
}

void PlyTable::read_row(size_t row, double* values) const { convert_row(row, values); }

PlyFile::PlyFile(const fs::path& path, std::string_view bytes) : path_(path) {
  TextReader text(path, bytes);
  if (!text.next_line() || text.rest() != "ply") throw FileError(path, "is not a PLY file");
  read_header(text);
  const size_t elements = tables_.size();
  tables_.erase(std::ranges::find(tables_, true, &PlyTable::has_list_), tables_.end());
  if (tables_.empty() || tables_[0].columns() == 0) {
    if (has_faces_) return;
    throw FileError(path, "its first element must have properties, and no list among them");
  }
  if (ascii_) {
    tables_.resize(1);
    convert_ascii(text);
    if (elements == 1 && text.next_line()) text.fail("there are more rows than vertices");
    return;
  }
  ByteReader data(path, bytes);
  data.take(bytes.size() - text.unread().size());
  for (PlyTable& table : tables_) table.data_ = data.take(table.rows_, table.row_size_);
  // Spare rows mean a wrong count, or a file whose line ends were converted.
  if (tables_.size() == elements) data.expect_end();
}

void PlyFile::read_header(TextReader& text) {
  read_format(text);
  while (text.next_line()) {
    const std::string_view keyword = text.word();
    if (keyword == "end_header") return;
    if (keyword == "comment" || keyword == "obj_info") {
      add_comment(text);
    } else if (keyword == "element") {
      if (tables_.size() == kMaxElements) text.fail(fmt::format("over {} elements", kMaxElements));
      PlyTable& table = tables_.emplace_back();
      table.name_ = text.word();
      table.rows_ = text.number<size_t>();
      table.big_endian_ = big_endian_;
      has_faces_ |= table.name_ == "face" && table.rows_ > 0;
    } else if (keyword == "property" && !tables_.empty()) {
      tables_.back().read_property(text);
    } else {
      text.fail("the header cannot hold " + excerpt(keyword) + " here");
    }
  }
  text.fail("the header is cut short");
}

void PlyFile::add_comment(const TextReader& text) {
  if (comments_.size() == kMaxComments) text.fail(fmt::format("over {} comments", kMaxComments));
  comments_.push_back(text.rest());
}

void PlyFile::read_format(TextReader& text) {
  while (text.next_line() && text.rest().starts_with("comment")) {
    text.word();
    add_comment(text);
  }
  if (text.word() != "format") text.fail("the format line is missing");
  const std::string_view name = text.word();
  ascii_ = name == "ascii";
  big_endian_ = name == "binary_big_endian";
  if (!ascii_ && !big_endian_ && name != "binary_little_endian") {
    text.fail("unknown format " + excerpt(name));
  }
  if (text.number<double>() != 1) text.fail("only version 1.0 of PLY is supported");
}

// Turns the first element's text into doubles, which survey coordinates need. Memory grows only as
// rows turn out to exist.
void PlyFile::convert_ascii(TextReader& text) {
  PlyTable& table = tables_[0];
  for (size_t row = 0; row < table.rows_; ++row) {
    if (!text.next_line()) {
      text.fail(fmt::format("cut short after {} of {} vertices", row, table.rows_));
    }
    for (size_t column = 0; column < table.columns(); ++column) {
      const auto value = text.number<double>();
      converted_.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
    if (!text.rest().empty()) text.fail("there are more values than properties");
  }
  for (PlyTable::Property& property : table.properties_) {
    property = {property.name, sizeof(double), kTypes[1].load, property.top};
  }
  table.data_ = converted_;
  table.row_size_ = table.columns() * sizeof(double);
  table.all_floats_ = false;
}

const PlyTable* PlyFile::find_table(std::string_view name) const {
  return find_by(tables_, name, &PlyTable::name_);
}

const PlyTable& PlyFile::table(std::string_view name) const {
  if (const PlyTable* found = find_table(name)) return *found;
  throw file_error(path_, "has no '{}' element that can be read", name);
}

std::vector<size_t> PlyFile::columns(const PlyTable& table,
                                     const std::vector<std::string>& names) const {
  std::vector<size_t> found;
  for (const std::string& name : names) {
    const std::optional<size_t> column = table.find_column(name);
    if (!column) throw file_error(path_, "lacks the property '{}'", name);
    found.push_back(*column);
  }
  return found;
}

bool PlyFile::has_comment(std::string_view comment) const {
  return std::ranges::find(comments_, comment) != comments_.end();
}

}  // namespace splat
