#include "train/stage_fits.h"

#include <gtest/gtest.h>

#include "splat/error.h"

namespace splat {
namespace {

// Two photos want parameters of 0.1 and 0.3.
StageFits fitted(Scope scope) {
  StageFits fits({{"stage", scope, 0.02F, true}}, 2, {});
  constexpr uint32_t kSteps = 4000;
  for (uint32_t step = 1; step <= kSteps; ++step) {
    const size_t view = step % 2;
    StageValues<double> gradients{};
    gradients.of[0].y = fits.of(view, {}).of[0].y - (view == 0 ? 0.1 : 0.3);
    fits.learn(view, gradients, {.step = step, .progress = 1.0 * step / kSteps});
  }
  return fits;
}

TEST(StageFits, EachPhotoGetsItsOwnParametersOrAllShareThem) {
  EXPECT_NEAR(fitted(Scope::photo).of(0, {}).of[0].y, 0.1, 0.01);
  EXPECT_NEAR(fitted(Scope::photo).of(1, {}).of[0].y, 0.3, 0.01);
  EXPECT_NEAR(fitted(Scope::shared).shared().at("stage").y, 0.2, 0.01);
}

TEST(StageFits, RefusesWhatOtherPhotosOrStagesSaved) {
  const StageFits::Saved saved = fitted(Scope::photo).saved();
  EXPECT_EQ(StageFits({{"stage", Scope::photo, 1, true}}, 2, saved).saved(), saved);
  EXPECT_THROW(StageFits({{"stage", Scope::photo, 1, true}}, 3, saved), Error);
  EXPECT_THROW(StageFits({{"other", Scope::photo, 1, true}}, 2, saved), Error);
}

}  // namespace
}  // namespace splat
