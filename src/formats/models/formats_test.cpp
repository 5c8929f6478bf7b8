#include "formats/models/formats.h"

#include <cstring>

#include "base/threads.h"
#include "formats/models/compression.h"
#include "testing/files.h"
#include "testing/models.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Errors {
  double position, log_scale, radians, opacity, dc, higher_sh;
};

// The largest errors, with each splat matched to the nearest, as some formats reorder them.
Errors errors_of(const Splats& read, const Splats& written) {
  Errors worst{};
  const auto note = [](double& most, double error) { most = error <= most ? most : error; };
  for (size_t i = 0; i < read.size(); ++i) {
    const auto gap = [&](Vec3f mean) { return largest_gap(mean, read.means[i]); };
    const size_t j = std::ranges::min_element(written.means, {}, gap) - written.means.begin();
    note(worst.position, gap(written.means[j]));
    note(worst.log_scale, largest_gap(read.log_scales[i], written.log_scales[j]));
    note(worst.radians, radians_apart(read.rotations[i], written.rotations[j]));
    note(worst.opacity,
         std::abs(sigmoid(read.opacity_logits[i]) - sigmoid(written.opacity_logits[j])));
    for (size_t k = 0; k < sh_of(read, i).size(); ++k) {
      note(k == 0 ? worst.dc : worst.higher_sh,
           largest_gap(sh_of(read, i)[k], sh_of(written, j)[k]));
    }
  }
  return worst;
}

void expect_within(const Splats& read, const Splats& written, const Errors& allowed) {
  ASSERT_EQ(read.size(), written.size());
  const Errors errors = errors_of(read, written);
  EXPECT_LE(errors.position, allowed.position);
  EXPECT_LE(errors.log_scale, allowed.log_scale);
  EXPECT_LE(errors.radians, allowed.radians);
  EXPECT_LE(errors.opacity, allowed.opacity);
  EXPECT_LE(errors.dc, allowed.dc);
  EXPECT_LE(errors.higher_sh, allowed.higher_sh);
}

// Half a step of each field, over the ranges of random_splats(); a whole step for SOG's codebooks,
// which are uneven. SPZ 2 finds w from the other components, which is ill-conditioned near 0.
constexpr Errors kFloat{0, 1e-6, 1e-6, 1e-6, 0, 0};
constexpr Errors kCompressedPly{0.003, 0.002, 0.005, 0.002, 0.004, 0.016};
constexpr Errors kDotSplat{0, 1e-6, 0.02, 0.002, 0.007, 0};
constexpr Errors kSpz2{1.3e-4, 0.032, 0.25, 0.002, 0.014, 0.063};
constexpr Errors kSpz{1.3e-4, 0.032, 0.005, 0.002, 0.014, 0.063};
constexpr Errors kSog{1e-4, 0.03, 0.022, 0.005, 0.015, 0.015};

struct Format {
  std::string label, name;
  Errors errors;
  std::optional<int> version;
};

class EveryFormat : public testing::TestWithParam<Format> {
 protected:
  std::vector<std::string> write(const Splats& splats) {
    return write_model(path, splats, {GetParam().version});
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / GetParam().name;
};

INSTANTIATE_TEST_SUITE_P(
    , EveryFormat,
    testing::Values(Format{"Ply", "a.ply", kFloat},
                    Format{"CompressedPly", "a.compressed.ply", kCompressedPly},
                    Format{"Splat", "a.splat", kDotSplat}, Format{"Spz2", "a.spz", kSpz2, 2},
                    Format{"Spz3", "a.spz", kSpz, 3}, Format{"Spz4", "A.SPZ", kSpz, 4},
                    Format{"Sog2", "a.sog", kSog, 2}, Format{"Sog3", "a.sog", kSog, 3},
                    Format{"Glb", "a.glb", kFloat}),
    [](const auto& test) { return test.param.label; });

TEST_P(EveryFormat, KeepsValuesToItsPrecision) {
  for (int degree = 0; degree <= kMaxShDegree; ++degree) {
    const Splats splats = random_splats(degree == 1 ? 1 : 700, degree);
    const int kept = path.extension() == ".splat" ? 0 : degree;
    EXPECT_EQ(write(splats).size(), kept < degree ? 1 : 0);
    const Splats read = read_model(path);
    EXPECT_EQ(read.sh_degree, kept);
    expect_within(read, splats, GetParam().errors);
  }
}

TEST_P(EveryFormat, KeepsExtremeValuesFinite) {
  Splats splats = random_splats(100, 1);
  splats.set_geometry(0, {{0, 0, 0}, {-3e38, 0, 3e38}, {0, 0, 0, 0}, -3e38});
  splats.set_geometry(1, {{1e5, 0, -1e5}, {-200, 200, 0}, {3e38, 3e38, 0, 1}, 3e38});
  splats.sh[0] = splats.sh[1] = {3e38, -3e38, 0};
  write(splats);
  EXPECT_EQ(read_model(path).size(), 100);
}

TEST_P(EveryFormat, NeverWritesANan) {
  Splats splats = random_splats(3, 2);
  splats.sh.back().y = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(error_of([&] { write(splats); }), HasSubstr("splat 2 holds a NaN"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_P(EveryFormat, CarriesTheAntialiasedMarkOrWarns) {
  Splats splats = random_splats(3, 0);
  write(splats);
  EXPECT_FALSE(read_model(path).antialiased);
  splats.antialiased = true;
  const std::vector<std::string> warnings = write(splats);
  if (path.extension() == ".splat" || path.extension() == ".glb") {
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("no antialiased mark")));
    return;
  }
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_TRUE(read_model(path).antialiased);
}

TEST_P(EveryFormat, HoldsTheOriginOrRefusesIt) {
  const Splats splats = random_splats(20, 0);
  const WriteOptions options{.version = GetParam().version,
                             .origin = {500000.1234567891, -4649776.000000001, 1e-3}};
  if (path.extension() == ".splat" || options.version == 4) {
    EXPECT_THROW(require_origin_fits(path, options.origin, options.version), UsageError);
    EXPECT_THROW(write_model(path, splats, options), UsageError);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    return;
  }
  write_model(path, splats, options);
  const ModelFile read = read_model_file(path);
  EXPECT_EQ(read.origin, options.origin);
  expect_within(read.splats, splats, GetParam().errors);
  write(splats);
  EXPECT_EQ(read_model_file(path).origin, Vec3d{});
}

TEST_P(EveryFormat, RefusesEveryCut) {
  write(random_splats(1, 1));
  expect_every_cut_refused(path, [&] { read_model(path); });
}

class ModelFiles : public testing::Test {
 protected:
  std::string written(const std::string& name, const WriteOptions& options = {}) {
    write_model(folder / name, splats, options);
    return read_file(folder / name);
  }
  // The name says nothing about the format.
  ModelFile read(const std::string& bytes) {
    write_file(folder / "file", bytes);
    return read_model_file(folder / "file");
  }
  std::string refusal(const std::string& bytes) {
    return error_of([&] { read(bytes); });
  }

  static std::string with_word(std::string bytes, size_t offset, uint32_t word) {
    std::memcpy(&bytes[offset], &word, sizeof(word));
    return bytes;
  }
  static std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
  }

  std::string glb_with(std::string_view from, std::string_view to) {
    const std::string bytes = written("a.glb");
    const size_t end = bytes.find("BIN") - 4;
    const std::string json = replaced(bytes.substr(20, end - 20), from, to);
    const std::string edited = bytes.substr(0, 20) + json + bytes.substr(end);
    return with_word(with_word(edited, 8, edited.size()), 12, json.size());
  }

  std::vector<ZipEntry> sog_with(std::string_view from, std::string_view to) {
    const std::string bytes = written("a.sog");
    const ZipReader archive("a.sog", bytes);
    std::vector<ZipEntry> entries{{"meta.json", replaced(archive.read("meta.json"), from, to)}};
    for (const std::string stem :
         {"means_l", "means_u", "quats", "scales", "sh0", "shN_centroids", "shN_labels"}) {
      entries.push_back({stem + ".webp", archive.read(stem + ".webp")});
    }
    return entries;
  }

  ScratchFolder folder;
  Splats splats = random_splats(10, 1);
};

TEST_F(ModelFiles, SpzChecksItsHeaderAgainstItsLength) {
  const std::string plain = gunzip("a", written("a.spz"), 0, SIZE_MAX);
  const std::string streams = written("a.spz", {4});
  EXPECT_THAT(refusal(gzip(with_word(plain, 8, UINT32_MAX))), HasSubstr("the limit is"));
  EXPECT_THAT(refusal(gzip(with_word(plain, 8, 50'000'000))), HasSubstr("too many for its"));
  EXPECT_THAT(refusal(gzip(with_word(plain, 8, 11))), HasSubstr("too short for 11"));
  EXPECT_THAT(refusal(gzip(plain + std::string(3 << 20, 0))), HasSubstr("too long for 10"));
  EXPECT_THAT(refusal(gzip(plain).substr(0, 120)),
              testing::EndsWith(" of " + std::to_string(plain.size()) + " bytes"));
  EXPECT_THAT(refusal(with_word(streams, 8, 11)), HasSubstr("does not hold 11"));
  EXPECT_THAT(refusal(with_word(streams, 4, 5)), HasSubstr("SPZ version 5"));
  EXPECT_THAT(refusal(gzip("neither this nor that")), HasSubstr("not SPZ"));
}

TEST_F(ModelFiles, SpzOfManyBlocksIsWhole) {
  splats = random_splats(40000, 3);
  const Splats gzipped = read(written("a.spz")).splats;
  EXPECT_TRUE(gzipped == read(written("a.spz", {4})).splats);
  EXPECT_LT(largest_gap(gzipped.sh.back(), splats.sh.back()), kSpz.higher_sh);
}

TEST_F(ModelFiles, SpzWidensItsRangeRatherThanWrap) {
  splats.means[0] = {5000, -5000, 0.25};
  EXPECT_THAT(write_model(folder / "a.spz", splats), IsEmpty());
  EXPECT_EQ(read_model(folder / "a.spz").means[0], splats.means[0]);
  splats.means[0].x = 1e5;
  EXPECT_THAT(write_model(folder / "a.spz", splats), ElementsAre(HasSubstr("reach 100000")));
  splats.means[0].x = 1e7;
  EXPECT_THAT(error_of([&] { written("a.spz"); }), HasSubstr("cannot hold"));
}

TEST_F(ModelFiles, SpzAxesAreStatedOrGiven) {
  for (const int version : {3, 4}) {
    const std::string bytes = written("a.spz", {.version = version, .spz_axes = SpzAxes::rub});
    expect_within(read(bytes).splats, splats, kSpz);
  }
  splats.means[0] = {1, 2, 3};
  written("a.spz");
  EXPECT_EQ(read_model_file(folder / "a.spz", SpzAxes::rub).splats.means[0], (Vec3f{1, -2, -3}));
}

TEST_F(ModelFiles, SogChecksItsDescriptionAgainstItsImages) {
  const auto refusal_with = [&](std::string_view from, std::string_view to) {
    return refusal(make_zip(sog_with(from, to)));
  };
  EXPECT_THAT(refusal_with(R"("version":2)", R"("version":4)"), HasSubstr("SOG version 4"));
  EXPECT_THAT(refusal_with(R"("count":10)", R"("count":90000000)"), HasSubstr("wrong size"));
  EXPECT_THAT(refusal_with(R"("count":10,"bands")", R"("count":9,"bands")"), HasSubstr("palette"));
  EXPECT_THAT(refusal_with(R"("bands":1)", R"("bands":2)"), HasSubstr("wrong width"));
  EXPECT_THAT(refusal_with("{", R"({"model":"4dgs",)"), HasSubstr("not supported"));
  EXPECT_THAT(refusal_with("{", std::string(2 << 20, '[')), HasSubstr("over the limit"));
  EXPECT_THAT(refusal_with("quats.webp", "other.webp"), HasSubstr("without"));
}

TEST_F(ModelFiles, SogHasTheSameBytesOnAnyNumberOfThreads) {
  splats = random_splats(40000, 1);
  const auto on = [&](int threads) {
    return with_threads(threads, [&] { return written("a.sog"); });
  };
  EXPECT_TRUE(on(1) == on(5));
}

TEST_F(ModelFiles, ZipExpansionIsLimited) {
  const std::string bytes = make_zip(sog_with("", ""));
  const size_t raw_size = bytes.find("PK\x01\x02") + 24;
  EXPECT_THAT(refusal(with_word(bytes, raw_size, 1U << 31)), HasSubstr("times what is stored"));
}

TEST_F(ModelFiles, LooseSogStaysInItsFolder) {
  make_folder(folder / "loose");
  for (const auto& [name, bytes] : sog_with("", "")) write_file(folder / "loose" / name, bytes);
  const auto meta = folder / "loose/meta.json";
  expect_within(read_model(meta), splats, kSog);
  write_file(meta, replaced(read_file(meta), "quats.webp", "../loose/quats.webp"));
  EXPECT_THAT(error_of([&] { read_model(meta); }), HasSubstr("not a file beside it"));
}

TEST_F(ModelFiles, GlbFollowsItsNodes) {
  splats.means[0] = {1, 2, 3};  // (-1, -2, 3) in the file.
  const Splats twice =
      read(glb_with(R"({"mesh":0})", R"({"translation":[10,0,0],"children":[1,2]},)"
                                     R"({"mesh":0,"scale":[2,2,2],"rotation":[1,0,0,0]},)"
                                     R"({"mesh":0,"matrix":[0,1,0,0,-1,0,0,0,0,0,1,0,0,0,5,1]})"))
          .splats;
  ASSERT_EQ(twice.size(), 20);
  EXPECT_EQ(twice.means[0], (Vec3f{-8, -4, -6}));
  EXPECT_NEAR(twice.log_scales[0].x, splats.log_scales[0].x + std::log(2), 1e-5);
  EXPECT_EQ(twice.means[10], (Vec3f{-12, 1, 8}));
}

TEST_F(ModelFiles, GlbKeepsASurveysTranslationOutOfItsFloats) {
  const ModelFile model =
      read(glb_with(R"("mesh":0)", R"("mesh":0,"translation":[500000.25,4649776,30])"));
  EXPECT_EQ(model.origin, (Vec3d{-500000, -4649776, 30}));
  EXPECT_LT(largest_gap(model.splats.means[0], splats.means[0] - Vec3f{0.25, 0, 0}), 1e-6);
}

TEST_F(ModelFiles, OtherProgramsExtrasAreNoOrigin) {
  for (const std::string extras : {R"("text")", "[1]", R"({"origin":[1,2,3]})"}) {
    const std::string member = R"("extras":)" + extras + R"(,"version")";
    EXPECT_EQ(read(glb_with(R"("version")", member)).origin, Vec3d{});
    EXPECT_EQ(read(make_zip(sog_with(R"("version")", member))).origin, Vec3d{});
  }
}

TEST_F(ModelFiles, WritersAndReadersShareOneLimitOnPacking) {
  splats.sh_degree = 3;
  splats.means.resize(5'000'000);
  const ModelTarget target{"a"};
  const ModelSource source{"a"};
  for (const uint64_t bytes : {1'000, 112'000}) {
    EXPECT_THAT(error_of([&] { target.check_packing(splats, bytes); }), HasSubstr("so alike"));
    EXPECT_THROW(source.check_packing(splats.size(), 3, bytes), FileError);
  }
  target.check_packing(splats, 113'000);
  source.check_packing(splats.size(), 3, 113'000);
}

TEST_F(ModelFiles, NoMoreSplatsAreWrittenThanAreRead) {
  const std::string before = written("a.ply");
  splats.means.resize(kMaxModelSplats + 1);
  EXPECT_THAT(error_of([&] { written("a.ply"); }), HasSubstr("the limit is 100000000"));
  EXPECT_EQ(read_file(folder / "a.ply"), before);
}

TEST_F(ModelFiles, GlbReadsStridedIntegers) {
  // Takes opacity from the fourth byte of each point colour.
  const std::string bytes =
      glb_with(R"({"bufferView":4,"count":10,"type":"SCALAR","componentType":5126})",
               R"({"bufferView":1,"count":10,"type":"SCALAR","componentType":5121,)"
               R"("byteOffset":3,"normalized":true})");
  Errors allowed = kFloat;
  allowed.opacity = 0.002;
  expect_within(read(replaced(bytes, R"("byteLength":40,"target":34962)",
                              R"("byteLength":40,"byteStride":4)"))
                    .splats,
                splats, allowed);
}

TEST_F(ModelFiles, GlbRefusesWhatItCannotFollow) {
  const auto refusal_with = [&](std::string_view from, std::string_view to) {
    return refusal(glb_with(from, to));
  };
  EXPECT_THAT(refusal_with(R"("extensions":)", R"("extras":)"), HasSubstr("is a mesh"));
  EXPECT_THAT(refusal_with(R"("count":10)", R"("count":4000000000)"), HasSubstr("does not fit"));
  EXPECT_THAT(refusal_with(R"("byteOffset":0)", R"("byteOffset":9999)"), HasSubstr("past the end"));
  EXPECT_THAT(refusal_with(R"("mesh":0)", R"("children":[0])"), HasSubstr("twice"));
  EXPECT_THAT(refusal_with(R"("mesh":0)", R"("mesh":0,"scale":[1,2,1])"), HasSubstr("stretched"));
  EXPECT_THAT(refusal_with("{", R"({"extensionsRequired":["X"],)"), HasSubstr("needs the ext"));
  EXPECT_THAT(refusal_with("1_COEF_2", "other"), HasSubstr("SH_DEGREE_1_COEF_2"));
}

TEST_F(ModelFiles, GlbCountsEveryPrimitiveBeforeReadingAny) {
  splats = random_splats(1000, 0);
  // Reading one of these would fail for its missing attributes.
  std::string many = R"("primitives":[)";
  for (int i = 0; i < 1000; ++i) {
    many += R"({"attributes":{"POSITION":0},"extensions":{"KHR_gaussian_splatting":{}}},)";
  }
  EXPECT_THAT(refusal(glb_with(R"("primitives":[)", many)), HasSubstr("splats, too many for its"));
}

TEST_F(ModelFiles, CompressedPlyChecksItsCounts) {
  splats = random_splats(10, 0);
  const std::string bytes = written("a.compressed.ply");
  EXPECT_THAT(refusal(replaced(bytes, "chunk 1", "chunk 2") + std::string(72, 0)),
              HasSubstr("disagree"));
  EXPECT_THAT(refusal(replaced(bytes, "vertex 10", "vertex 99999999")), HasSubstr("cut short"));
}

TEST(RealModels, AllLoadButTheMesh) {
  const auto folder = shared_path("data/models");
  SKIP_WITHOUT(folder);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    if (entry.path().filename() == "mesh-not-splats.ply") {
      EXPECT_THAT(error_of([&] { read_model(entry.path()); }), HasSubstr("is a mesh"));
    } else {
      EXPECT_GT(read_model(entry.path()).size(), 0) << entry.path();
    }
  }
}

}  // namespace
}  // namespace splat
