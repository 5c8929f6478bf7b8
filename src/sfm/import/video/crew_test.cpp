#include "sfm/import/video/crew.h"

#include <gtest/gtest.h>

namespace splat::capture {
namespace {

Stream minute_of_1080p(size_t megabytes) {
  return {"h264", "yuv420p", {1920, 1080}, 60, 1800, megabytes * 1'000'000};
}

// The processes on the card, and those on the cores.
std::pair<int, int> shares_of(const Stream& stream, size_t pieces, int threads) {
  const Crew crew = crew_for(stream, pieces, {threads, size_t{64} << 30, [] { return 0; }});
  EXPECT_EQ(crew.card.has_value(), crew.on_card > 0);
  EXPECT_GE(crew.stretches, crew.on_card + crew.on_cores);
  EXPECT_LE(crew.stretches, pieces);
  return {crew.on_card, crew.on_cores};
}

TEST(VideoCrew, TakesTheCardWhereTheCoresWouldBeSlower) {
  EXPECT_EQ(shares_of(minute_of_1080p(52), 8, 16), std::pair(0, 8));
  EXPECT_EQ(shares_of(minute_of_1080p(204), 8, 16), std::pair(7, 1));
  EXPECT_EQ(shares_of(minute_of_1080p(128), 60, 16), std::pair(7, 12));
  EXPECT_EQ(shares_of(minute_of_1080p(204), 2, 16), std::pair(0, 2));
  EXPECT_EQ(shares_of(minute_of_1080p(52), 1, 2), std::pair(1, 0));
}

TEST(VideoCrew, LeavesToTheCoresWhatNvdecMayDecodeOtherwise) {
  Stream stream = minute_of_1080p(204);
  stream.codec = "mpeg2video";
  EXPECT_EQ(shares_of(stream, 8, 16), std::pair(0, 8));
}

}  // namespace
}  // namespace splat::capture
