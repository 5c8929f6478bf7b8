#include "formats/models/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "testing/files.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Degree 0, in an order of its own, with one property that means nothing.
std::string header(std::string_view format, std::string_view type, size_t count) {
  std::string text =
      fmt::format("ply\nformat {} 1.0\ncomment a\nelement vertex {}\n", format, count);
  for (const char* name : {"opacity", "rot_0", "rot_1", "rot_2", "rot_3", "extra", "x", "y", "z",
                           "scale_0", "scale_1", "scale_2", "f_dc_0", "f_dc_1", "f_dc_2"}) {
    text += fmt::format("property {} {}\n", type, name);
  }
  return text + "end_header\n";
}
const std::string kAsciiRow = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15\n";

Splats counting_splat() {
  Splats splats(1, 0);
  splats.set_geometry(0, {{7, 8, 9}, {10, 11, 12}, {2, 3, 4, 5}, 1});
  splats.sh[0] = {13, 14, 15};
  return splats;
}

class Model : public testing::Test {
 protected:
  Splats read(const std::string& bytes, std::vector<std::string>* warnings = nullptr) {
    write_file(path, bytes);
    return read_model(path, warnings);
  }
  std::string refusal(const std::string& bytes) {
    return error_of([&] { read(bytes); });
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "model.ply";
};

TEST_F(Model, ReadsAnyOrderTypeAndEncoding) {
  std::string little = header("binary_little_endian", "float", 1);
  std::string big = header("binary_big_endian", "float64", 1);
  for (int i = 1; i <= 15; ++i) {
    little.append(std::bit_cast<std::array<char, 4>>(static_cast<float>(i)).data(), 4);
    const auto bytes = std::bit_cast<std::array<char, 8>>(static_cast<double>(i));
    big.append(bytes.rbegin(), bytes.rend());
  }
  EXPECT_EQ(read(little), counting_splat());
  EXPECT_EQ(read(big), counting_splat());
  EXPECT_EQ(read(header("ascii", "double", 1) + kAsciiRow), counting_splat());
}

TEST_F(Model, WritesTheStandardLayout) {
  Splats splats(1, 1);
  splats.set_geometry(0, {{1, 2, 3}, {17, 18, 19}, {20, 21, 22, 23}, 16});
  splats.sh = {{4, 5, 6}, {7, 10, 13}, {8, 11, 14}, {9, 12, 15}};
  write_model(path, splats);

  std::string expected = "ply\nformat binary_little_endian 1.0\nelement vertex 1\n";
  for (const char* name :
       {"x",        "y",        "z",        "nx",       "ny",       "nz",       "f_dc_0",
        "f_dc_1",   "f_dc_2",   "f_rest_0", "f_rest_1", "f_rest_2", "f_rest_3", "f_rest_4",
        "f_rest_5", "f_rest_6", "f_rest_7", "f_rest_8", "opacity",  "scale_0",  "scale_1",
        "scale_2",  "rot_0",    "rot_1",    "rot_2",    "rot_3"}) {
    expected += fmt::format("property float {}\n", name);
  }
  expected += "end_header\n";
  std::vector<float> row{1, 2, 3, 0, 0, 0};
  for (int i = 4; i <= 23; ++i) row.push_back(static_cast<float>(i));
  expected.append(reinterpret_cast<const char*>(row.data()), row.size() * sizeof(float));
  EXPECT_EQ(read_file(path), expected);
}

TEST_F(Model, KeepsOrderAcrossManySplats) {
  Splats splats(40000, 0);
  for (size_t i = 0; i < splats.size(); ++i) splats.opacity_logits[i] = static_cast<float>(i);
  write_model(path, splats);
  EXPECT_TRUE(read_model(path) == splats);
}

TEST_F(Model, RefusesEveryCut) {
  write_model(path, counting_splat());
  expect_every_cut_refused(path, [&] { read_model(path); });
}

TEST_F(Model, ChecksTheCountAgainstTheLength) {
  EXPECT_THAT(refusal(header("binary_little_endian", "float", 1ULL << 62)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(header("ascii", "float", 1ULL << 62) + kAsciiRow), HasSubstr("after 1 of"));
  EXPECT_THAT(refusal(header("binary_little_endian", "float", 0) + "xy"), HasSubstr("2 bytes"));
}

TEST_F(Model, SaysWhatElseAFileIs) {
  const std::string start = "ply\nformat ascii 1.0\nelement vertex 0\nproperty float x\n";
  EXPECT_THAT(refusal("hello"), HasSubstr("not a PLY"));
  EXPECT_THAT(refusal(start + "end_header\n"), HasSubstr("point cloud"));
  EXPECT_THAT(refusal(start + "element face 1\nend_header\n"), HasSubstr("mesh"));
  const std::string partial = start + "property float rot_0\n";
  EXPECT_THAT(refusal(partial + "end_header\n"), HasSubstr("lacks the property 'y'"));
  EXPECT_THAT(refusal(partial + "property float f_rest_0\nend_header\n"), HasSubstr("1 f_rest"));
}

TEST_F(Model, DropsAndCountsSplatsThatAreNotFinite) {
  const std::string bytes = header("ascii", "float", 2) + "nan" + kAsciiRow.substr(1) + kAsciiRow;
  std::vector<std::string> warnings;
  EXPECT_EQ(read(bytes, &warnings), counting_splat());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 of 2 splats")));
  EXPECT_THAT(refusal(bytes), HasSubstr("1 of 2 splats"));
}

TEST_F(Model, AddsAScannersOffsetToTheOriginOfItsDoubles) {
  std::string bytes = header("ascii", "double", 1) + "1 2 3 4 5 6 4000000.25 8 9 1 1 1 1 1 1\n";
  bytes.insert(bytes.find("element"), "comment OffsetX 0.5\r\ncomment offsetz=-7e2\n");
  write_file(path, bytes);
  const ModelFile model = read_model_file(path);
  EXPECT_EQ(model.origin, (Vec3d{4000000.5, 8, -691}));
  EXPECT_EQ(model.splats.means.at(0), (Vec3f{0.25, 0, 0}));
  EXPECT_THAT(refusal(bytes.insert(bytes.find("element"), "comment offsety 1,5\n")),
              HasSubstr("does not give a number"));
}

TEST_F(Model, TakesAnInfiniteLogitAsOpaque) {
  const Splats splats = read(header("ascii", "float", 1) + "inf" + kAsciiRow.substr(1));
  EXPECT_FLOAT_EQ(sigmoid(splats.opacity_logits.at(0)), 1);
}

TEST_F(Model, LeavesOutTheFourthShBand) {
  std::string properties;
  std::string values;
  for (int i = 0; i < 72; ++i) {
    properties += fmt::format("property float f_rest_{}\n", i);
    values += fmt::format("{} ", i);
  }
  std::string bytes = header("ascii", "float", 1) + values + kAsciiRow;
  std::vector<std::string> warnings;
  const Splats splats = read(bytes.insert(bytes.find("property"), properties), &warnings);
  EXPECT_EQ(splats.sh.size(), 16);
  EXPECT_EQ(splats.sh.back(), (Vec3f{14, 38, 62}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("SH degree 4")));
}

TEST_F(Model, NeverWritesANan) {
  write_model(path, counting_splat());
  Splats splats(3, 2);
  splats.log_scales[2].y = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(error_of([&] { write_model(path, splats); }), HasSubstr("splat 2 holds a NaN"));
  EXPECT_EQ(read_model(path), counting_splat());
}

}  // namespace
}  // namespace splat
