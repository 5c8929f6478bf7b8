#include "io/models/ply_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "io/byte_reader.h"
#include "io/files.h"
#include "io/text_reader.h"

namespace splat {
namespace {

constexpr size_t kMaxProperties = 1024;

struct ScalarType {
  std::string_view name, alias;
  size_t size;
  float (*load)(const char*);
};

template <class T>
constexpr ScalarType scalar_type(std::string_view name, std::string_view alias) {
  return {name, alias, sizeof(T), [](const char* bytes) {
            T value;
            std::memcpy(&value, bytes, sizeof(T));
            return static_cast<float>(value);
          }};
}

constexpr std::array kTypes{
    scalar_type<float>("float", "float32"), scalar_type<double>("double", "float64"),
    scalar_type<int8_t>("char", "int8"),    scalar_type<uint8_t>("uchar", "uint8"),
    scalar_type<int16_t>("short", "int16"), scalar_type<uint16_t>("ushort", "uint16"),
    scalar_type<int32_t>("int", "int32"),   scalar_type<uint32_t>("uint", "uint32")};

}  // namespace

PlyTable::PlyTable(const std::filesystem::path& path) : bytes_(read_file(path)) {
  TextReader text(path, bytes_);
  if (!text.next_line() || text.rest() != "ply") throw FileError(path, "is not a PLY file");
  read_header(text);
  if (properties_.empty()) throw FileError(path, "has no vertex properties");
  if (encoding_ == Encoding::kAscii) {
    convert_ascii(text);
    return;
  }
  data_start_ = bytes_.size() - text.unread().size();
  ByteReader data(path, bytes_);
  data.take(data_start_);
  data.take(rows_, row_size_);
  // Spare rows mean a wrong count, or a file whose line ends were converted.
  if (!has_other_elements_) data.expect_end();
}

void PlyTable::read_header(TextReader& text) {
  read_format(text);
  int elements = 0;
  while (text.next_line()) {
    const std::string_view keyword = text.word();
    if (keyword == "end_header") return;
    if (keyword == "comment" || keyword == "obj_info") {
      comments_.emplace_back(text.rest());
    } else if (keyword == "element") {
      const std::string_view name = text.word();
      const auto count = text.number<size_t>();
      if (++elements > 1) {
        has_other_elements_ = true;
        has_faces_ |= name == "face" && count > 0;
      } else if (name == "vertex") {
        rows_ = count;
      } else {
        text.fail(name == "chunk" ? "this is a compressed PLY; convert it to a standard one"
                                  : "the first element must be 'vertex'");
      }
    } else if (keyword != "property" || elements == 0) {
      text.fail("the header cannot hold " + excerpt(keyword) + " here");
    } else if (elements == 1) {
      read_property(text);
    }
  }
  text.fail("the header is cut short");
}

void PlyTable::read_format(TextReader& text) {
  while (text.next_line() && text.rest().starts_with("comment")) continue;
  if (text.word() != "format") text.fail("the format line is missing");
  const std::string_view name = text.word();
  if (name == "binary_little_endian") {
    encoding_ = Encoding::kLittleEndian;
  } else if (name == "binary_big_endian") {
    encoding_ = Encoding::kBigEndian;
    plain_floats_ = false;
  } else if (name != "ascii") {
    text.fail("unknown format " + excerpt(name));
  }
  if (text.number<double>() != 1) text.fail("only version 1.0 of PLY is supported");
}

void PlyTable::read_property(TextReader& text) {
  const std::string_view type_name = text.word();
  const auto* type = std::ranges::find_if(
      kTypes, [&](const ScalarType& t) { return t.name == type_name || t.alias == type_name; });
  if (type == kTypes.end()) text.fail("a vertex property cannot be of type " + excerpt(type_name));
  const std::string_view name = text.word();
  if (find_column(name)) text.fail("a second property is called " + excerpt(name));
  if (columns() == kMaxProperties) text.fail(fmt::format("over {} properties", kMaxProperties));
  properties_.push_back({std::string(name), type->size, type->load});
  row_size_ += type->size;
  plain_floats_ &= type->name == "float";
}

// Replaces the file's text with plain floats, growing only as rows turn out to exist.
void PlyTable::convert_ascii(TextReader& text) {
  std::string floats;
  for (size_t row = 0; row < rows_; ++row) {
    if (!text.next_line()) text.fail(fmt::format("cut short after {} of {} vertices", row, rows_));
    for (size_t column = 0; column < columns(); ++column) {
      const auto value = static_cast<float>(text.number<double>());
      floats.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
    if (!text.rest().empty()) text.fail("there are more values than properties");
  }
  if (!has_other_elements_ && text.next_line()) text.fail("there are more rows than vertices");
  bytes_ = std::move(floats);
  row_size_ = columns() * sizeof(float);
  plain_floats_ = true;
}

std::optional<size_t> PlyTable::find_column(std::string_view name) const {
  const auto found = std::ranges::find(properties_, name, &Property::name);
  if (found == properties_.end()) return std::nullopt;
  return found - properties_.begin();
}

void PlyTable::read_row(size_t row, float* values) const {
  const char* source = bytes_.data() + data_start_ + row * row_size_;
  if (plain_floats_) {
    std::memcpy(values, source, row_size_);
    return;
  }
  std::array<char, sizeof(double)> swapped{};
  for (const Property& property : properties_) {
    const char* value = std::exchange(source, source + property.size);
    if (encoding_ == Encoding::kBigEndian) {
      std::reverse_copy(value, source, swapped.begin());
      value = swapped.data();
    }
    *values++ = property.load(value);
  }
}

}  // namespace splat
