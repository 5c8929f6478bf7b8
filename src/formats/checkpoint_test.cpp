#include "formats/checkpoint.h"

#include "base/files.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::HasSubstr;

Checkpoint example() {
  Splats splats(2, 1);
  splats.set_geometry(1, {{1, 2, 3}, {4, 5, 6}, {7, 8, 9, 10}, 11});
  splats.sh.back() = {12, 13, 14};
  Checkpoint checkpoint{.config = "steps = 9",
                        .dataset_key = 77,
                        .position = {5, 1, 0.5, 0.25, 0.125, {1, 2, 3, 4, 1, 6}},
                        .pace = {1, 0, 4},
                        .log = {{5, 2, 0.5, 0.25, 0.1, 20}},
                        .state = {splats, splats, splats, {{1, 2, 3, 4, 5, 6, 7, 8}, {}}},
                        .average = splats,
                        .views = {{.gain = {1, 2, 3}, .visits = 4}}};
  checkpoint.state.splats.antialiased = true;
  checkpoint.state.first_moments.means[0].x = 15;
  checkpoint.state.second_moments.means[0].x = 16;
  return checkpoint;
}

class CheckpointFile : public testing::Test {
 protected:
  void SetUp() override { write_checkpoint(path, example()); }
  std::string error_for(std::string_view bytes) {
    write_file(path, bytes);
    return error_of([&] { read_checkpoint(path); });
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "checkpoint.bin";
};

TEST_F(CheckpointFile, ReadsBackEverything) {
  EXPECT_TRUE(is_checkpoint(path));
  EXPECT_EQ(read_checkpoint(path), example());
}

TEST_F(CheckpointFile, RefusesDamageAnywhere) {
  const std::string whole = read_file(path);
  for (size_t at = 0; at < whole.size(); at += 13) {
    std::string flipped = whole;
    flipped[at] ^= 0x40;
    EXPECT_THAT(error_for(flipped), HasSubstr("checkpoint.bin")) << at;
    EXPECT_THAT(error_for(whole.substr(0, at)), HasSubstr("checkpoint.bin")) << at;
  }
}

TEST_F(CheckpointFile, RefusesANewerVersion) {
  std::string bytes = read_file(path);
  bytes[16] = 2;
  EXPECT_THAT(error_for(bytes), HasSubstr("version 1, not 2"));
}

TEST_F(CheckpointFile, RefusesArraysOfUnequalLength) {
  Checkpoint checkpoint = example();
  checkpoint.state.second_moments.sh.pop_back();
  write_checkpoint(path, checkpoint);
  EXPECT_THAT(error_of([&] { read_checkpoint(path); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace splat
