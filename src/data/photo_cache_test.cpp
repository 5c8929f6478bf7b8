#include "data/photo_cache.h"

#include <atomic>

#include "base/threads.h"
#include "data/downscale.h"
#include "data/marks.h"
#include "data/photo_source.h"
#include "data/readers/colmap_test_support.h"

namespace splat {
namespace {

// A cache of four slots, for photos that are as wide as their number.
class Hints : public testing::Test {
 protected:
  static constexpr int kSlots = 4;

  Hints() {
    for (int i = 0; i < 100; ++i) {
      decoders_.push_back(std::make_shared<Decoder::element_type>([this, i] {
        ++(std::this_thread::get_id() == caller_ ? in_turn : ahead);
        ahead.notify_all();
        if (i == 99) throw Error("broken");
        return Pixels{std::make_shared<Photo>(i, 1)};
      }));
    }
    with_threads(2, [&] { cache.emplace(PhotoCache::Sizes{2 * kSlots, 100, 1}); });
  }

  void expect(int first, int end) {
    for (int i = first; i < end; ++i) cache->expect(decoders_[i]);
  }
  void take(int i) { EXPECT_EQ(cache->take(decoders_[i]).photo->width, i); }
  void wait_until_ahead(int count) {
    for (int seen = ahead; seen < count; seen = ahead) ahead.wait(seen);
  }

  std::atomic<int> in_turn = 0, ahead = 0;

 private:
  std::thread::id caller_ = std::this_thread::get_id();
  std::vector<Decoder> decoders_;

 protected:
  std::optional<PhotoCache> cache;
};

TEST_F(Hints, AreDecodedOnceAndOnlyAsFarAsTheSlotsGo) {
  expect(0, 50);
  for (int i = 0; i < 20; ++i) {
    wait_until_ahead(i + kSlots);
    EXPECT_EQ(ahead, i + kSlots);
    take(i ^ 1);  // A batch may be taken in any order.
  }
  EXPECT_EQ(in_turn, 0);
}

TEST_F(Hints, OutlastPhotosThatAreTakenOutOfTurn) {
  expect(0, 50);
  for (const int i : {30, 70, 12, 40, 41}) take(i);
  for (int i = 0; i < 20; ++i) {
    wait_until_ahead(i + kSlots);
    take(i);
  }
  EXPECT_EQ(in_turn, 5);
}

TEST_F(Hints, ThatAreNotFollowedGiveWayToThoseThatAre) {
  expect(0, 90);
  wait_until_ahead(kSlots);
  for (const int i : {51, 50, 53, 52}) take(i);
  for (int i = 0; i < 20; ++i) {
    wait_until_ahead(i + 2 * kSlots);
    take(54 + i);
  }
  EXPECT_EQ(in_turn, 4);
}

TEST_F(Hints, ThatArePassedOverLoseTheirSlots) {
  expect(0, 90);
  for (int i = 3; i < 30; ++i) {
    wait_until_ahead(i + 1);
    take(i);
  }
  wait_until_ahead(30 + kSlots);
  EXPECT_EQ(in_turn, 0);
}

TEST_F(Hints, LeaveAnErrorToWhoeverTakesThePhoto) {
  expect(98, 100);
  wait_until_ahead(2);
  take(98);
  EXPECT_EQ(error_of([&] { take(99); }), "broken");
}

class OnDemand : public colmap::TestCapture {
 protected:
  static constexpr size_t kPhotoBytes = sizeof(Rgba8) * 40 * 30;

  OnDemand() {
    for (int i = 0; i < 19; ++i) {
      const std::string name = "b" + std::to_string(i) + ".png";
      add_photo(name);
      Photo photo(40, 30, {9, 8, 7, 255});
      photo.at(i, i) = {200, 100, 50, 0};
      write_photo(folder / "images" / name, photo);
    }
  }

  static std::vector<View> kept(std::vector<View> views) {
    std::erase_if(views, [](const View& view) { return !view.source->is_kept; });
    return views;
  }
  // As the trainer and an engine make them.
  static std::vector<View> with_copies(const std::vector<View>& views) {
    std::vector<View> all = views;
    for (const View& view : views) all.push_back(downscale(view, 2));
    return with_marks(all);
  }
};

TEST_F(OnDemand, GivesTheSamePixelsAtAnyLimit) {
  make_folder(folder / "masks");
  Photo mask(40, 30, {255, 255, 255, 255});
  mask.at(20, 15) = {0, 0, 0, 255};
  write_photo(folder / "masks/b3.png", mask);
  add_photo("c.jpg");
  colmap::add_exif_orientation(folder / "images/c.jpg", 6);
  for (const colmap::TestCamera& camera : {model.cameras[0],
                                           {5, 2, "", 40, 30, {60, 20, 15, 0.2}},
                                           {5, 14, "", 40, 30, {12, 20, 15}}}) {
    model.cameras = {camera};
    const std::vector<View> all = with_copies(read({.upright = true}).train);
    ASSERT_EQ(kept(all).size(), all.size());
    for (const size_t limit : {size_t{1}, 15 * kPhotoBytes}) {
      const std::vector<View> few =
          with_copies(read({.upright = true, .max_host_memory = limit}).train);
      ASSERT_EQ(few.size(), all.size());
      EXPECT_LT(photo_bytes(kept(few)), limit);
      for (const View& view : few) view.expect();
      for (size_t i = 0; i < all.size(); ++i) {
        EXPECT_EQ(few[i].camera, all[i].camera);
        EXPECT_EQ(few[i].masked(), all[i].masked());
        EXPECT_EQ(checksums_of(few[i].pixels()), checksums_of(all[i].pixels())) << all[i].name;
      }
    }
  }
}

TEST_F(OnDemand, KeepsTrainingPhotosFirst) {
  const Dataset dataset = read({.hold_out = true, .max_host_memory = 10 * kPhotoBytes});
  EXPECT_GE(kept(dataset.train).size(), 5);
  EXPECT_LT(kept(dataset.train).size(), 10);
  EXPECT_EQ(kept(dataset.test).size(), 0);
}

TEST_F(OnDemand, CopiesGiveTheirRoomBack) {
  const Dataset dataset =
      with_threads(1, [&] { return read({.max_host_memory = 23 * kPhotoBytes}); });
  for (int round = 0; round < 2; ++round) EXPECT_EQ(kept(with_copies(dataset.train)).size(), 24);
}

TEST_F(OnDemand, APhotoThatIsBrokenOrChangesIsAnError) {
  const Dataset dataset = read({.max_host_memory = 1});
  const std::filesystem::path path = folder / "images/a.png";
  const std::string bytes = read_file(path);
  const auto failure = [&] { return error_of([&] { std::ignore = dataset.train[0].pixels(); }); };
  write_photo(path, Photo(40, 30, {9, 8, 6, 255}));
  EXPECT_THAT(failure(), testing::HasSubstr("a.png: changed after it was first read"));
  std::filesystem::remove(path);
  EXPECT_THAT(failure(), testing::HasSubstr("a.png: "));
  write_file(path, bytes);
  EXPECT_EQ(failure(), "no error");
  write_file(path, bytes.substr(0, bytes.size() - 20));
  EXPECT_THAT(error_of([&] { read({.max_host_memory = 1}); }), testing::HasSubstr("a.png: "));
}

}  // namespace
}  // namespace splat
