#include "train/cpu_plan.h"

#include <gmock/gmock.h>

#include "run/inputs.h"
#include "testing/settings.h"
#include "train/schedule.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Camera camera_of(int width, int height) { return {.width = width, .height = height}; }

Dataset photos_of(size_t count, int width, int height) {
  return {.train = std::vector<View>(count, {.camera = camera_of(width, height)})};
}

std::vector<std::string> notes_on(const Settings& asked, const Dataset& photos,
                                  EngineKind engine = EngineKind::cpu) {
  Settings sized = asked;
  const Dataset dataset = sized_for_training(photos, sized, engine);
  return Plan{asked, plan(sized, dataset.train, engine), dataset.train, engine}.notes();
}

TEST(CpuDownscale, IsTheLeastThatFitsAndRisesWithTheNumberOfPhotos) {
  const Settings settings = settings_with({"scale.cpu_pixels=1000000"});
  const auto factor = [&](size_t count, int width, int height) {
    return cpu_downscale(settings, std::vector(count, camera_of(width, height)));
  };
  EXPECT_EQ(factor(100, 1000, 1000), 1);
  EXPECT_EQ(factor(100, 1001, 1000), 2);
  EXPECT_EQ(factor(100, 4000, 3000), 4);
  EXPECT_EQ(factor(25, 2000, 1000), 2);
  EXPECT_EQ(factor(1600, 1000, 1000), 2);
  EXPECT_EQ(factor(1601, 1000, 1000), 3);
  EXPECT_EQ(factor(100, 9000000, 2), 2);  // No view is left without pixels.
  EXPECT_EQ(factor(0, 1, 1), 1);
}

TEST(CpuPlan, ReducesLargePhotosOnlyForTheCpuAndOnlyOnAuto) {
  const Dataset large = photos_of(100, 4000, 3000);
  EXPECT_THAT(notes_on(default_settings(), large), ElementsAre(HasSubstr("1000x750")));
  EXPECT_THAT(notes_on(default_settings(), large, EngineKind::cuda), IsEmpty());
  EXPECT_THAT(notes_on(settings_with({"data.downscale=1"}), photos_of(100, 2000, 1000)), IsEmpty());
  EXPECT_THAT(notes_on(default_settings(), photos_of(100, 800, 800)), IsEmpty());
}

TEST(CpuPlan, SaysWhenARunWillBeLong) {
  const Dataset large = photos_of(100, 4000, 3000);
  const Settings reference = settings_with({"preset=reference"});
  EXPECT_THAT(notes_on(reference, large), ElementsAre(HasSubstr("not cut down")));
  EXPECT_THAT(notes_on(reference, large, EngineKind::cuda), IsEmpty());
  EXPECT_THAT(notes_on(settings_with({"data.downscale=1"}), large),
              ElementsAre(HasSubstr("take long")));
  EXPECT_THAT(notes_on(settings_with({"preset=reference", "steps=10"}), large), IsEmpty());
}

}  // namespace
}  // namespace splat
