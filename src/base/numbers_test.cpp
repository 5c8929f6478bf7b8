#include "base/numbers.h"

#include <gtest/gtest.h>

#include <cmath>

namespace splat::platform {
namespace {

template <class T>
void expect_reading(std::string_view text, std::optional<T> expected) {
  EXPECT_EQ(number_from<T>(text), expected) << text;
  EXPECT_EQ(number_from_strtod<T>(text), expected) << text;
}

TEST(NumberFrom, ReadsTheSameThroughEitherLibrary) {
  expect_reading<double>("-1.5e3", -1500);
  expect_reading<double>(".1", 0.1);
  expect_reading<double>("0e-999", 0);
  expect_reading<double>("1e-310", 1e-310);
  expect_reading<double>("-Infinity", -INFINITY);
  expect_reading<double>(std::string_view("125", 2), 12);
  // Just above a tie, which rounding to double first would turn into one.
  expect_reading<float>("16777217.0000000001", 16777218.0F);
  EXPECT_TRUE(std::isnan(number_from_strtod<double>("nan").value_or(0)));
}

TEST(NumberFrom, RefusesTheSameThroughEitherLibrary) {
  for (const char* text :
       {"", " 1", "\t1", "1 ", "+1", "-", "1,5", "1e", "0x10", "-0X1p3", "1e999", "1e-999"}) {
    expect_reading<double>(text, std::nullopt);
  }
  expect_reading<double>(std::string_view("1\0", 2), std::nullopt);
  expect_reading<float>("1e39", std::nullopt);
}

}  // namespace
}  // namespace splat::platform
