#include "run/importing.h"

#include <gmock/gmock.h>

#include "base/temporary_folder.h"

namespace splat {
namespace {

class Listener final : public Observer {
 public:
  void say(Level /*level*/, const std::string& text) override { said += text; }
  bool stop() override { return false; }

  std::string said;
};

capture::Source blank_photos(const fs::path& folder) {
  fs::create_directory(folder);
  for (const uint8_t grey : {10, 20, 30}) {
    write_photo(folder / (std::to_string(grey) + ".png"), Photo(64, 64, {grey, grey, grey, 255}));
  }
  return capture::open_source(folder);
}

TEST(FindPoses, BeginsAgainOnTheCpuIfTheCardThatWasGuessedIsOfNoUse) {
  const TemporaryFolder folder;
  // A deferred future is never ready until it is waited for.
  const StartingCard card{std::async(std::launch::deferred, [] { return std::optional<int>(); }),
                          99};
  Listener listener;
  int times_on_cpu = 0;
  const auto find = [&] {
    find_poses(blank_photos(folder / "photos"), {folder / "out", capture::Solver::splat, card},
               listener, {.on_cpu = [&] { ++times_on_cpu; }});
  };
  EXPECT_THAT(find, testing::ThrowsMessage<Error>(testing::HasSubstr("Too little detail")));
  EXPECT_EQ(times_on_cpu, 1);
}

TEST(FindPoses, LeavesACardWhoseMemoryLimitHasNoRoomForAPicture) {
  const TemporaryFolder folder;
  const StartingCard card{std::async(std::launch::deferred, [] { return std::optional(99); })};
  Listener listener;
  const auto find = [&] {
    find_poses(blank_photos(folder / "photos"),
               {.folder = folder / "out", .card = card, .memory = {.card = 1024}}, listener, {});
  };
  EXPECT_THAT(find, testing::ThrowsMessage<Error>(testing::HasSubstr("Too little detail")));
  EXPECT_THAT(listener.said,
              testing::ContainsRegex("Using the CPU: .* --max-memory of [0-9]+ MiB"));
}

}  // namespace
}  // namespace splat
