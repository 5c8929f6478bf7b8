#include "base/numbers.h"

#include <gtest/gtest.h>

#include <cmath>

namespace splat {
namespace {

TEST(ParseNumber, ReadsAllOfTheText) {
  EXPECT_EQ(parse_number<int>("+12"), 12);
  EXPECT_EQ(parse_number<double>("-1.5e3"), -1500);
  EXPECT_EQ(parse_number<double>(".1"), 0.1);
  EXPECT_EQ(parse_number<double>("1e-310"), 1e-310);
  EXPECT_EQ(parse_number<float>("1e-50"), 0);
  EXPECT_EQ(parse_number<double>("-Infinity"), -INFINITY);
  EXPECT_EQ(parse_number<double>(std::string_view("125", 2)), 12);
  // Just above a tie, which rounding to double first would turn into one.
  EXPECT_EQ(parse_number<float>("16777217.0000000001"), 16777218.0F);
  EXPECT_TRUE(std::isnan(parse_number<double>("nan").value_or(0)));
}

TEST(ParseNumber, RefusesAnythingElse) {
  for (const char* text : {"", " 1", "1 ", "++1", "-", "1,5", "1e", "0x10", "-0X1p3", "1e999"}) {
    EXPECT_EQ(parse_number<double>(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_number<double>(std::string_view("1\0", 2)), std::nullopt);
  EXPECT_EQ(parse_number<float>("-1e39"), std::nullopt);
  EXPECT_EQ(parse_number<uint8_t>("256"), std::nullopt);
}

}  // namespace
}  // namespace splat
