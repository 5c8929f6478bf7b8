// The formats that have levels of detail.
#include <map>

#include "base/json_reader.h"
#include "base/threads.h"
#include "formats/models/chunk_folder.h"
#include "formats/models/formats.h"
#include "model/edit.h"
#include "testing/files.h"
#include "testing/models.h"

namespace splat {
namespace {

using testing::HasSubstr;

WriteOptions in_small_pieces() { return {.gps_origin = Fix{47, 8, 400}, .piece_splats = 256}; }

std::map<fs::path, std::string> contents_of(const fs::path& folder) {
  std::map<fs::path, std::string> contents;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    contents[entry.path().lexically_relative(folder)] = is_file(entry) ? read_file(entry) : "";
  return contents;
}

void each_leaf(const JsonReader& node, const std::function<void(const JsonReader&)>& visit) {
  if (!node.find("children")) return visit(node);
  for (const JsonReader& child : node.member("children").items()) each_leaf(child, visit);
}

Vec3d triple_in(const JsonReader& json, size_t size = 3, size_t first = 0) {
  const std::vector<double> n = json.numbers(size);
  return {n[first], n[first + 1], n[first + 2]};
}

TEST(StreamedSog, ReadsBackWithItsSkyAndNotes) {
  const ScratchFolder folder;
  Splats splats = random_splats(1000, 1);
  splats.antialiased = true;
  WriteOptions options = in_small_pieces();
  options.origin = {5e5, 4e6, 30};
  options.over_white = true;
  options.sky = {{0, 0, 0}, 4};
  EXPECT_TRUE(write_model(folder / "lod-meta.json", splats, options).empty());

  const ModelFile back = read_model_file(folder / "lod-meta.json");
  EXPECT_EQ(back.origin, options.origin);
  EXPECT_EQ(back.gps_origin, options.gps_origin);
  EXPECT_EQ(back.sky.radius, 4);
  EXPECT_TRUE(back.over_white && back.splats.antialiased);
  ASSERT_EQ(back.splats.size(), splats.size());
  for (size_t i = 0; i < splats.size(); ++i) {
    const auto gap = [&](Vec3f mean) { return largest_gap(mean, splats.means[i]); };
    const size_t twin =
        std::ranges::min_element(back.splats.means, {}, gap) - back.splats.means.begin();
    ASSERT_LT(gap(back.splats.means[twin]), 2e-4);
    ASSERT_LT(largest_gap(back.splats.log_scales[twin], splats.log_scales[i]), 0.06);
    ASSERT_LT(largest_gap(sh_of(back.splats, twin)[3], sh_of(splats, i)[3]), 0.03);
  }
  const std::string sky = JsonReader(folder / "lod-meta.json").member("environment").text();
  EXPECT_EQ(read_model(folder / sky).size(), part_of(splats, options.sky, true).size());
}

TEST(StreamedSog, EachRunLiesInItsLeafAndHasHalfOfTheOneBefore) {
  const ScratchFolder folder;
  write_model(folder / "lod-meta.json", random_splats(1001, 0), in_small_pieces());
  const JsonReader index(folder / "lod-meta.json");
  ASSERT_EQ(index.member("lodLevels").number(), 3);
  std::vector<Splats> files;
  for (const JsonReader& name : index.member("filenames").items())
    files.push_back(read_model(folder / name.text()));
  std::vector<size_t> used(files.size());
  std::vector<double> counts(3);
  each_leaf(index.member("tree"), [&](const JsonReader& leaf) {
    const Vec3d low = triple_in(leaf.member("bound").member("min"));
    const Vec3d high = triple_in(leaf.member("bound").member("max"));
    size_t level = 0;
    int finer = 0;
    for (const auto& [name, run] : leaf.member("lods").members()) {
      const int file = run.member("file").whole_number(0, 6);
      const int count = run.member("count").whole_number(1, 256);
      EXPECT_EQ(run.member("offset").number(), used[file]);
      EXPECT_TRUE(level == 0 || count == finer / 2);
      EXPECT_EQ(run.member("error").number() > 0, level > 0);
      for (int k = 0; k < count; ++k) {
        const Vec3d mean = files[file].means.at(used[file]++).as<double>();
        EXPECT_LT(greater(largest(low - mean), largest(mean - high)), 0);
      }
      counts.at(level++) += finer = count;
    }
  });
  for (size_t k = 0; k < files.size(); ++k) EXPECT_EQ(used[k], files[k].size());
  EXPECT_EQ(counts, index.member("counts").numbers(3));
  EXPECT_EQ(counts[0], 1001);
}

TEST(StreamedSog, HoldsOneSplatOrOnlySky) {
  const ScratchFolder folder;
  for (const size_t count : {1, 40}) {
    write_model(folder / "lod-meta.json", random_splats(count, 3), {.sky = {{99, 0, 0}, 1}});
    EXPECT_EQ(read_model(folder / "lod-meta.json").size(), count);
  }
}

// Gives the count of the finest splats below it.
size_t check_tile(const fs::path& folder, const JsonReader& tile, Bounds& all) {
  const std::string bytes = read_file(folder / tile.member("content").member("uri").text());
  constexpr size_t kJsonStart = 20;
  const size_t binary = bytes.find(std::string("BIN\0", 4));
  const JsonReader gltf(folder,
                        std::string_view(bytes).substr(kJsonStart, binary - 4 - kJsonStart));
  const int size = gltf.member("buffers").items()[0].member("byteLength").whole_number(1, 99999);
  const Splats splats = read_spz({folder, std::string_view(bytes).substr(binary + 4, size)}).splats;
  EXPECT_EQ(gltf.member("accessors").items()[0].member("count").number(), splats.size());
  const JsonReader matrix = gltf.member("nodes").items()[0].member("matrix");
  const Mat3<double> columns{triple_in(matrix, 16), triple_in(matrix, 16, 4),
                             triple_in(matrix, 16, 8)};
  Bounds own;
  for (const Vec3f& mean : splats.means) {
    const Vec3d y_up = mean.as<double>() * columns + triple_in(matrix, 16, 12);
    own.include(Vec3d{y_up.x, -y_up.z, y_up.y}.as<float>());
  }
  const std::optional<JsonReader> children = tile.find("children");
  const double error = tile.member("geometricError").number();
  EXPECT_EQ(error > 0, children.has_value());
  size_t finest = children ? 0 : splats.size();
  for (const JsonReader& child : children ? children->items() : std::vector<JsonReader>()) {
    EXPECT_LE(child.member("geometricError").number(), error);
    finest += check_tile(folder, child, own);
  }
  const std::vector<double> box = tile.member("boundingVolume").member("box").numbers(12);
  const Vec3d centre{box[0], box[1], box[2]};
  const Vec3d half{box[3], box[7], box[11]};
  EXPECT_LE(largest(own.high.as<double>() - centre - half), 0);
  EXPECT_LE(largest(centre - half - own.low.as<double>()), 0);
  all.include(own);
  return finest;
}

TEST(Tiles, HoldTheSplatsEastNorthAndUpInsideTheirBoxes) {
  // At the larger size, some splats are past SPZ's range of scales.
  for (const double size : {1, 10'000}) {
    const ScratchFolder folder;
    Splats splats = random_splats(1000, 1);
    transform(splats, {{size, 0, 0}, {0, size, 0}, {0, 0, size}}, size * Vec3d{100, -20, 300});
    write_model(folder / "tileset.json", splats, in_small_pieces());
    Bounds all;
    EXPECT_EQ(check_tile(folder.path(), JsonReader(folder / "tileset.json").member("root"), all),
              1000);
    EXPECT_LT(length(all.at({0.5, 0.5, 0.5}) - size * Vec3d{100, 300, 20}), 0.05 * size);
    EXPECT_NEAR(all.size().x, 6 * size, 0.05 * size);
  }
}

TEST(Tiles, NeedAPlaceAndSayWhenItHasNoHeight) {
  const ScratchFolder folder;
  const Splats splats = random_splats(9, 0);
  EXPECT_THAT(error_of([&] { write_model(folder / "tileset.json", splats); }), HasSubstr("GPS"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
  EXPECT_THAT(write_model(folder / "tileset.json", splats, {.gps_origin = Fix{1, 2}}),
              testing::ElementsAre(HasSubstr("no altitude")));
  EXPECT_THAT(error_of([&] { read_model(folder / "tileset.json"); }), HasSubstr("only written"));
}

class Chunks : public testing::TestWithParam<const char*> {
 protected:
  static void write_into(const fs::path& folder, size_t count) {
    write_model(folder / GetParam(), random_splats(count, 1), in_small_pieces());
  }

  const ScratchFolder folder_;
  const ScratchFolder fresh_;
};
INSTANTIATE_TEST_SUITE_P(, Chunks, testing::Values("lod-meta.json", "tileset.json"));

TEST_P(Chunks, AreTheSameForAnyNumberOfThreads) {
  with_threads(1, [&] { write_into(folder_.path(), 900); });
  with_threads(5, [&] { write_into(fresh_.path(), 900); });
  EXPECT_TRUE(contents_of(folder_.path()) == contents_of(fresh_.path()));
}

TEST_P(Chunks, ReplaceEarlierOnesAndNothingElse) {
  for (const ScratchFolder* folder : {&folder_, &fresh_}) {
    make_folder(*folder / "0_0");
    write_file(*folder / "0_0/meta.json", "mine");
    write_file(*folder / "photo.webp", "mine");
  }
  write_into(folder_.path(), 600);
  write_into(folder_.path(), 300);
  write_into(fresh_.path(), 300);
  const auto wanted = contents_of(fresh_.path());
  EXPECT_TRUE(contents_of(folder_.path()) == wanted);
  EXPECT_EQ(wanted.at("photo.webp") + wanted.at("0_0/meta.json"), "minemine");

  // Writing the same again mends it, and a file that was put among the chunks outlasts them.
  const auto length_of = [](const auto& file) { return file.first.native().size(); };
  const fs::path chunk = folder_ / std::ranges::max_element(wanted, {}, length_of)->first;
  fs::remove(chunk);
  write_into(folder_.path(), 300);
  EXPECT_TRUE(contents_of(folder_.path()) == wanted);
  write_file(chunk.parent_path() / "notes.txt", "mine");
  write_into(folder_.path(), 20);
  EXPECT_FALSE(is_there(chunk));
  EXPECT_TRUE(is_there(chunk.parent_path() / "notes.txt"));
}

TEST_P(Chunks, LeaveAnotherProgramsIndexAlone) {
  write_file(folder_ / GetParam(), "{}");
  EXPECT_THAT(error_of([&] { write_into(folder_.path(), 9); }), HasSubstr("not from splat"));
  EXPECT_THAT(contents_of(folder_.path()), testing::ElementsAre(testing::Pair(GetParam(), "{}")));
}

TEST_P(Chunks, StayAsTheyWereIfAnExportFails) {
  write_into(folder_.path(), 300);
  const auto before = contents_of(folder_.path());
  Splats tiny = random_splats(900, 0);
  transform(tiny, {{1e-9, 0, 0}, {0, 1e-9, 0}, {0, 0, 1e-9}});
  for (size_t i = 0; i < 20; ++i) tiny.means[i] = 1e8F * tiny.means[i];
  EXPECT_THAT(error_of([&] { write_model(folder_ / GetParam(), tiny, in_small_pieces()); }),
              HasSubstr("not written"));
  EXPECT_TRUE(contents_of(folder_.path()) == before);
}

}  // namespace
}  // namespace splat
