#include "formats/checkpoint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <fstream>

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
                        .views = {{.gain = {1, 2, 3}, .visits = 4}},
                        .stages = {{"sky", {1, 2}}, {"unused", {}}},
                        .adam_origin = 3,
                        .has_extra_loss = true};
  checkpoint.state.splats.antialiased = true;
  checkpoint.state.first_moments.means[0].x = 15;
  checkpoint.state.second_moments.means[0].x = 16;
  return checkpoint;
}

template <class T>
std::string little_endian(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string counted(const std::string& bytes) {
  return little_endian<uint64_t>(bytes.size()) + bytes;
}

class CheckpointFile : public testing::Test {
 protected:
  void SetUp() override { write_checkpoint(path, example()); }
  std::string error_for(std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return error_of([&] { read_checkpoint(path); });
  }
  // The example as a later release might write it.
  std::string with_section(const std::string& name, uint32_t version, bool required,
                           const std::string& content = "new") {
    write_checkpoint(path, example());
    std::string file = read_file(path);
    ++file[20];
    const std::string section =
        counted(name) + little_endian(version) + little_endian(required) + counted(content);
    const auto* bytes = reinterpret_cast<const Bytef*>(section.data());
    return file + section + little_endian<uint32_t>(crc32_z(0, bytes, section.size()));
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
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] ^= 0x40;
    EXPECT_THAT(error_for(flipped), HasSubstr("checkpoint.bin")) << at;
  }
  EXPECT_THAT(error_for(whole + '\0'), HasSubstr("damaged"));
  ASSERT_EQ(error_for(whole), "no error");
  expect_every_cut_refused(path, [&] { read_checkpoint(path); });
}

TEST_F(CheckpointFile, RefusesANewerVersion) {
  std::string bytes = read_file(path);
  bytes[16] = 3;
  EXPECT_THAT(error_for(bytes), HasSubstr("version 2, not 3"));
}

TEST_F(CheckpointFile, PassesOverAnUnknownSectionOnlyIfItIsOptional) {
  for (const auto& [name, version] : {std::pair("depths", 1), std::pair("stage/fog", 2)}) {
    EXPECT_THAT(error_for(with_section(name, version, true)),
                HasSubstr(fmt::format("version {} of its section '{}'; update", version, name)));
    ASSERT_EQ(error_for(with_section(name, version, false)), "no error");
    EXPECT_EQ(read_checkpoint(path), example());
  }
}

TEST_F(CheckpointFile, RefusesSectionsThatMatchTheirChecksumButMakeNoSense) {
  EXPECT_THAT(error_for(with_section("pace", 1, true, counted(""))), HasSubstr("two sections"));
  for (const std::string& content : {little_endian(UINT64_MAX), counted("") + "more"}) {
    EXPECT_THAT(error_for(with_section("stage/fog", 1, true, content)), HasSubstr("damaged"));
  }
}

TEST_F(CheckpointFile, MigratesVersion1Whole) {
  const std::filesystem::path stored = "tests/stored/0.1.0/interrupted/checkpoint.bin";
  const Checkpoint old = read_checkpoint(stored);
  EXPECT_EQ(old.position.step, 192);
  write_checkpoint(path, old);
  EXPECT_EQ(read_checkpoint(path), old);

  std::string bytes = read_file(stored);
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT(error_for(bytes), HasSubstr("damaged"));
}

TEST_F(CheckpointFile, RefusesArraysOfUnequalLength) {
  Checkpoint checkpoint = example();
  checkpoint.state.second_moments.sh.pop_back();
  write_checkpoint(path, checkpoint);
  EXPECT_THAT(error_of([&] { read_checkpoint(path); }), HasSubstr("damaged"));
}

}  // namespace
}  // namespace splat
