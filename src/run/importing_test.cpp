#include "run/importing.h"

#include <gmock/gmock.h>

#include "base/temporary_folder.h"

namespace splat {
namespace {

class Listener final : public Observer {
 public:
  void say(Level /*level*/, const std::string& /*text*/) override {}
  bool stop() override { return false; }
};

TEST(FindPoses, BeginsAgainOnTheCpuIfTheCardThatWasGuessedIsOfNoUse) {
  const TemporaryFolder folder;
  fs::create_directory(folder / "photos");
  for (const uint8_t grey : {10, 20, 30}) {
    write_photo(folder / "photos" / (std::to_string(grey) + ".png"),
                Photo(64, 64, {grey, grey, grey, 255}));
  }
  // A deferred future is never ready until it is waited for.
  const StartingCard card{std::async(std::launch::deferred, [] { return std::optional<int>(); }),
                          99};
  Listener listener;
  int times_on_cpu = 0;
  const auto find = [&] {
    find_poses(capture::open_source(folder / "photos"),
               {folder / "out", capture::Solver::splat, card}, listener,
               {.on_cpu = [&] { ++times_on_cpu; }});
  };
  EXPECT_THAT(find, testing::ThrowsMessage<Error>(testing::HasSubstr("Too little detail")));
  EXPECT_EQ(times_on_cpu, 1);
}

}  // namespace
}  // namespace splat
