#include "train/run_folder.h"

#include "io/files.h"
#include "io/test_support.h"

namespace splat {
namespace {

using testing::HasSubstr;

TEST(RunFolder, RefusesAModelThatTheDiskCannotHold) {
  const ScratchFolder scratch;
  const RunFolder run(scratch / "run", false);
  EXPECT_EQ(error_of([&] { run.require_room(10, 3); }), "no error");
  EXPECT_THAT(error_of([&] { run.require_room(size_t{1} << 50, 3); }), HasSubstr("MB free"));
}

TEST(RunFolder, HasOneHolderAtATime) {
  const ScratchFolder scratch;
  const RunFolder run(scratch / "run", false);
  write_file(run / kConfigFile, "");
  EXPECT_THAT(error_of([&] { const RunFolder second(scratch / "run", true); }),
              HasSubstr("in use"));
}

}  // namespace
}  // namespace splat
