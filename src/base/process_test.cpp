#include "base/process.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace splat::capture {
namespace {

TEST(Process, GetsOurEnvironmentWithTheJobsVariablesInIt) {
  setenv("SPLAT_TEST_A", "ours", /*replace=*/1);
  setenv("SPLAT_TEST_AB", "ours", /*replace=*/1);
  std::vector<std::string> found;
  const auto note = [&](std::string_view line) {
    if (line.starts_with("SPLAT_TEST_A")) found.emplace_back(line);
  };
  run({.words = {"env"}, .variables = {"SPLAT_TEST_A=b=c"}, .message = note});
  EXPECT_THAT(found, testing::UnorderedElementsAre("SPLAT_TEST_A=b=c", "SPLAT_TEST_AB=ours"));
}

}  // namespace
}  // namespace splat::capture
