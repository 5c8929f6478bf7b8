#include <gmock/gmock.h>

#include "base/temporary_folder.h"
#include "splat/v1.h"

namespace splat::v1 {
namespace {

using testing::HasSubstr;

TEST(Jobs, ARunOutlivesAThrowingPollAndIsThenConverted) {
  struct Cancelled {};
  const TemporaryFolder folder;
  write_sample(folder / "sample");
  Options options{
      {{"device", "cpu"}, {"data.downscale", "10"}, {"steps", "150"}, {"max_splats", "200"}}};
  uint64_t reached = 0;
  options.poll = [&] {
    if (reached > 0) throw Cancelled();
  };
  const Callback follow = [&](const Progress& now) {
    reached = now.step;
    return true;
  };
  EXPECT_THROW(train({.data = folder / "sample", .output = folder / "run"}, options, follow),
               Cancelled);

  std::string notes;
  const Trained trained = train({.output = folder / "run", .resume = true},
                                {.note = [&](const std::string& text) { notes += text; }});
  EXPECT_THAT(notes, HasSubstr("Resuming after step " + std::to_string(reached)));
  EXPECT_EQ(trained.steps, 150);
  std::string described = info(trained.folder).json;
  const size_t bounds = described.find(",\n  \"bounds\"");
  ASSERT_NE(bounds, std::string::npos);
  described.erase(bounds, described.find('}', bounds) + 1 - bounds);
  EXPECT_EQ(described, trained.report.json);

  convert({.model = trained.folder, .output = folder / "top.ply", .crop = {{-9, -9, 0, 9, 9, 9}}});
  const size_t kept = load_model(folder / "top.ply").means.size();
  EXPECT_GT(kept, 0);
  EXPECT_LT(kept, trained.model.means.size());
}

}  // namespace
}  // namespace splat::v1
