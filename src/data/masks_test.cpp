#include <algorithm>
#include <span>

#include "data/readers/colmap_test_support.h"

namespace splat {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Rgba8 kBlack{0, 0, 0, 255};
constexpr Rgba8 kWhite{255, 255, 255, 255};

// `inside` in the top-left `corner`, and `outside` in the rest.
template <class Pixel>
Raster<Pixel> cornered(ImageSize size, ImageSize corner, Pixel inside, Pixel outside) {
  Raster<Pixel> image(size.width, size.height, outside);
  for (int y = 0; y < corner.height; ++y) std::fill_n(&image.at(0, y), corner.width, inside);
  return image;
}

Mask hiding(ImageSize corner, ImageSize size = {40, 30}) {
  return cornered<uint8_t>(size, corner, 0, 1);
}

class Masks : public colmap::TestCapture {
 protected:
  Masks() { add_photo("b.jpg"); }

  void put(const std::string& name,
           const Photo& picture = cornered({40, 30}, {16, 8}, kBlack, kWhite)) {
    make_folder((folder / name).parent_path());
    write_photo(folder / name, picture);
  }
  Mask mask_of_b() {
    const std::shared_ptr<const Mask> mask = read().train.at(1).pixels().mask;
    return mask ? *mask : Mask{};
  }
};

TEST_F(Masks, AreFoundUnderEachUsualName) {
  EXPECT_EQ(read().masks, 0);
  for (const char* name : {"masks/b.png", "masks/b.jpg.png", "Mask/B.PNG", "masks/b.jpg",
                           "masks_4/b.png", "images/b.jpg.png"}) {
    put(name);
    const Dataset dataset = read();
    EXPECT_EQ(dataset.masks, 1) << name;
    EXPECT_EQ(dataset.train[0].pixels().mask, nullptr);
    EXPECT_EQ(mask_of_b(), hiding({16, 8})) << name;
    EXPECT_THAT(dataset.warnings,
                ElementsAre(AllOf(HasSubstr("1 of 2 photos have masks"), HasSubstr("ignored"))));
    fs::remove(folder / name);
  }
  EXPECT_THAT(read().warnings, ElementsAre(HasSubstr("masks is not used")));
}

TEST_F(Masks, StayWithTheirOwnSubFolder) {
  add_photo("sub/b.jpg");
  put("masks/b.png");
  EXPECT_EQ(read().train.at(2).pixels().mask, nullptr);
  put("masks/sub/b.png", cornered({40, 30}, {3, 3}, kBlack, kWhite));
  EXPECT_EQ(*read().train.at(2).pixels().mask, hiding({3, 3}));
}

TEST_F(Masks, APosedPhotoIsNoMask) {
  add_photo("b.jpg.png");
  EXPECT_EQ(read().masks, 0);
}

TEST_F(Masks, ComeWithTransformsJson) {
  put("images/c.png");
  put("images/d.png");
  put("cut_2/one.png");
  put("masks/b.png", cornered({40, 30}, {2, 2}, kBlack, kWhite));
  put("images/dynamic_mask_c.png", cornered({40, 30}, {3, 3}, {1, 0, 0, 255}, kBlack));
  const auto frame = [](const char* name, const char* mask) {
    return fmt::format(R"({{"file_path": "./images/{}", "mask_path": {}, "transform_matrix": {}}})",
                       name, mask, "[[1,0,0,0], [0,1,0,0], [0,0,1,0]]");
  };
  write_file(folder / "transforms.json",
             fmt::format(R"({{"x_fov": 60, "frames": [{}, {}, {}, {}]}})",
                         frame("a.png", R"("cut/one.png")"), frame("b.jpg", "null"),
                         frame("c", "null"), frame("d.png", R"("gone.png")")));
  const Dataset dataset = read_dataset(folder.path());
  ASSERT_EQ(dataset.masks, 3);
  EXPECT_EQ(*dataset.train[0].pixels().mask, hiding({16, 8}));
  EXPECT_EQ(*dataset.train[1].pixels().mask, hiding({2, 2}));
  EXPECT_EQ(*dataset.train[2].pixels().mask, hiding({3, 3}));
  EXPECT_THAT(dataset.warnings, mentions("missing: 1, such as 'gone.png'"));
}

TEST_F(Masks, MayBeLabelsOrCutOuts) {
  for (const auto& [inside, outside] :
       {std::pair{kBlack, Rgba8{1, 1, 1, 255}}, std::pair{kBlack, Rgba8{0, 128, 0, 255}},
        std::pair{Rgba8{255, 255, 255, 0}, kBlack}}) {
    put("masks/b.png", cornered({40, 30}, {5, 7}, inside, outside));
    EXPECT_EQ(mask_of_b(), hiding({5, 7}));
    EXPECT_EQ(read({.masks = MaskMeaning::empty}).train[1].pixels().photo->at(9, 9).a, 255);
  }
  put("masks/b.jpg", cornered({40, 30}, {5, 7}, kBlack, kWhite));
  fs::remove(folder / "masks/b.png");
  EXPECT_EQ(mask_of_b(), hiding({5, 7}));
}

TEST_F(Masks, OfAnotherSizeAreFitted) {
  put("masks/b.png", cornered({20, 15}, {3, 4}, kBlack, kWhite));
  EXPECT_EQ(mask_of_b(), hiding({6, 8}));
  put("masks/b.png", cornered({120, 90}, {10, 9}, kBlack, kWhite));
  EXPECT_EQ(mask_of_b(), hiding({4, 3}));
  EXPECT_EQ(read({.masks = MaskMeaning::empty}).train[1].pixels().photo->at(3, 0).a, 170);
  EXPECT_EQ(read().warnings.size(), 1);
  put("masks/b.png", cornered({10, 10}, {5, 1}, kBlack, kWhite));
  EXPECT_EQ(mask_of_b(), hiding({20, 3}));
  EXPECT_THAT(read().warnings, mentions("another shape, such as 'b.jpg'"));
  put("masks/b.png", Photo(30, 40, kWhite));
  EXPECT_THAT(refusal(), HasSubstr("b.png: is 30x40, but its photo is 40x30"));
}

TEST_F(Masks, AreReducedWithTheirPhotos) {
  put("masks/b.png", cornered({40, 30}, {5, 4}, kBlack, kWhite));
  EXPECT_EQ(*read({.downscale = 4}).train[1].pixels().mask, hiding({2, 1}, {10, 7}));
}

TEST_F(Masks, FollowAnExifTurnEitherWay) {
  const auto put_b = [&](ImageSize size) {
    put("images/b.jpg", Photo(size.width, size.height, kWhite));
    colmap::add_exif_orientation(folder / "images/b.jpg", 6);
  };
  Photo portrait(30, 40, kWhite);
  portrait.at(0, 0) = kBlack;
  put("masks/b.png", portrait);
  // The camera is upright, and the mask is as stored.
  put_b({30, 40});
  EXPECT_EQ(mask_of_b().at(39, 0), 0);
  // The reverse.
  put_b({40, 30});
  EXPECT_EQ(mask_of_b().at(0, 29), 0);
  // Both are upright.
  put_b({30, 40});
  put("masks/b.png");
  EXPECT_EQ(mask_of_b(), hiding({16, 8}));
}

// The photo is its own mask, so a pixel must count if, and only if, no black was mixed into it.
TEST_F(Masks, GoThroughLensesAsTheirPhotosDo) {
  const Photo picture = cornered({80, 40}, {45, 23}, kBlack, kWhite);
  put("images/a.png", picture);
  put("masks/a.png", picture);
  model.images.pop_back();
  for (const colmap::TestCamera& camera : {colmap::TestCamera{5, 2, "", 80, 40, {60, 40, 20, 0.2}},
                                           colmap::TestCamera{5, 14, "", 80, 40, {25, 40, 20}},
                                           colmap::TestCamera{5, 17, "", 80, 40, {80, 40}}}) {
    model.cameras = {camera};
    int ignored = 0;
    int needlessly = 0;
    for (const View& view : read().train) {
      for (size_t i = 0; i < view.pixels().photo->pixels.size(); ++i) {
        const bool counts = !view.pixels().mask || view.pixels().mask->pixels.at(i) == 1;
        const bool is_white = view.pixels().photo->pixels[i] == kWhite;
        ASSERT_TRUE(is_white || !counts) << view.name;
        ignored += counts ? 0 : 1;
        needlessly += !counts && is_white ? 1 : 0;
      }
    }
    EXPECT_GT(ignored, 300);
    // Black with a weight under 1/510 rounds away.
    EXPECT_LT(needlessly, 5);
  }
}

TEST_F(Masks, AHiddenFaceIsLeftOutWhateverIsDecoded) {
  model.cameras = {{5, 17, "", 80, 40, {80, 40}}};
  model.images.pop_back();
  put("images/a.png", Photo(80, 40, kWhite));
  put("masks/a.png", cornered({80, 40}, {80, 15}, kBlack, kWhite));
  for (const Dataset& dataset : {read(), read({.decode = {}})}) {
    EXPECT_THAT(dataset.train, AllOf(testing::SizeIs(5), Not(Contains(named("a_up.png")))));
  }
}

TEST_F(Masks, EmptyMultipliesAlphaAndNoneReadsNothing) {
  put("images/a.png", Photo(40, 30, {9, 8, 7, 100}));
  Photo soft = cornered({40, 30}, {1, 1}, kBlack, kWhite);
  soft.at(1, 0) = {51, 51, 51, 255};
  put("masks/a.png", soft);
  EXPECT_EQ(*read().train[0].pixels().mask, hiding({1, 1}));
  const Dataset empty = read({.masks = MaskMeaning::empty});
  EXPECT_EQ(empty.train[0].pixels().mask, nullptr);
  EXPECT_THAT(std::span(empty.train[0].pixels().photo->pixels).first(3),
              ElementsAre(Rgba8{9, 8, 7, 0}, Rgba8{9, 8, 7, 20}, Rgba8{9, 8, 7, 100}));
  EXPECT_THAT(empty.warnings, mentions("is empty space"));

  write_file(folder / "masks/a.png", "text");
  EXPECT_THAT(refusal(), HasSubstr("masks/a.png: is not a"));
  const Dataset none = read({.masks = MaskMeaning::none});
  EXPECT_EQ(none.masks, 1);
  EXPECT_EQ(none.train[0].pixels().mask, nullptr);
  EXPECT_THAT(none.warnings, mentions("they are not used"));
}

TEST_F(Masks, APhotoThatIsHiddenWholeIsSkipped) {
  put("masks/a.png", Photo(40, 30, kWhite));
  put("masks/b.png", Photo(40, 30, kBlack));
  for (const MaskMeaning meaning : {MaskMeaning::ignore, MaskMeaning::empty}) {
    const Dataset dataset = read({.masks = meaning});
    ASSERT_THAT(dataset.train, ElementsAre(named("a.png")));
    EXPECT_EQ(dataset.train[0].pixels().mask, nullptr);
    EXPECT_THAT(dataset.warnings, mentions("hidden whole by their masks, such as 'b.jpg'"));
  }
  put("masks/a.png", Photo(40, 30, kBlack));
  EXPECT_THAT(refusal(), HasSubstr("2 of 2 photos are hidden whole"));
}

}  // namespace
}  // namespace splat
