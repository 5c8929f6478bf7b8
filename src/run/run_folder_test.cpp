#include "run/run_folder.h"

#include "base/files.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::HasSubstr;

TEST(RunFolder, RefusesAModelThatTheDiskCannotHold) {
  const ScratchFolder scratch;
  RunFolder run(scratch / "run", RunFolder::Opening::fresh);
  EXPECT_EQ(error_of([&] { run.reserve(10, 3, 0); }), "no error");
  EXPECT_THAT(error_of([&] { run.reserve(size_t{1} << 50, 3, 0); }), HasSubstr("MB free"));
}

TEST(RunFolder, HasOneHolderAtATime) {
  const ScratchFolder scratch;
  const RunFolder run(scratch / "run", RunFolder::Opening::fresh);
  write_file(run / kConfigFile, "");
  EXPECT_THAT(
      error_of([&] { const RunFolder second(scratch / "run", RunFolder::Opening::resume); }),
      HasSubstr("in use"));
}

}  // namespace
}  // namespace splat
