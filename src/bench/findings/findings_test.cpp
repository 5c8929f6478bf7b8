#include <gmock/gmock.h>

#include "base/files.h"
#include "bench/findings/folder.h"
#include "testing/files.h"

namespace splat::bench {
namespace {

using enum Verdict;
using testing::HasSubstr;

Finding with_run(const std::string& kind, const std::string& label, const std::string& variant,
                 Verdict verdict) {
  return {.id = "dtype",
          .title = "Storage",
          .runs = {{kind + " on " + label,
                    kind,
                    label,
                    "2026-01-01T00:00:00Z",
                    "abc",
                    {"H100"},
                    variant,
                    verdict}}};
}

// Of `packed` against `fp32`.
Finding swept(const std::string& label, Verdict verdict, bool awaits_gate = false) {
  Finding finding = with_run("sweep", label, "fp32", verdict);
  const std::string run = finding.runs.front().name;
  finding.figures = {{run, "Change", "%", "", {}, {{"packed", -2.5, 1, {}, verdict, awaits_gate}}}};
  finding.configurations = {{run, "A", {{"backend.dtype", "fp32"}}}};
  return finding;
}

Finding stored(const std::vector<Finding>& findings) {
  const ScratchFolder folder;
  store_findings(folder.path(), findings);
  EXPECT_EQ(read_findings(folder.path()).size(), 1);
  return read_finding(folder / "dtype.toml");
}

TEST(Finding, SurvivesAFile) {
  Finding finding = swept("レゴ \"mid\" \\ '", flip, true);
  finding.notes = "two\nlines\t\x01 </script>";
  finding.tags = {"a", "b"};
  finding.machine = {"another card", "1.0"};
  finding.figures.front().limit = 0;
  finding.figures.front().readings.push_back({.label = "none", .samples = {1e-7, 3, 2e9}});
  EXPECT_TRUE(stored({finding}) == finding);
}

TEST(Finding, NamesWhatIsWrongWithAFile) {
  const ScratchFolder folder;
  const auto error = [&](const std::string& text) {
    write_file(folder / "a.toml", text);
    return error_of([&] { read_findings(folder.path()); });
  };
  const std::string head = "version = 1\ntitle = 'T'\nverdict = 'keep'\n";
  EXPECT_EQ(error(head + "id = 'a'"), "no error");
  EXPECT_THAT(error("version = 2\nnovel = 1"), HasSubstr("a.toml: version 2 is newer"));
  EXPECT_THAT(error("id = 'a'"), HasSubstr("not a finding"));
  EXPECT_THAT(error(head), HasSubstr("'id' is missing"));
  EXPECT_THAT(error(head + "id = '../a'"), HasSubstr("'id' must be"));
  EXPECT_THAT(error(head + "id = 'a'\ntag = []"), HasSubstr("line 5: unknown key 'tag'"));
  EXPECT_THAT(error(head + "id = 'a'\ntags = 'x'"), HasSubstr("'tags' must be a list"));
  EXPECT_THAT(error(head + "id = 'a'\n[[figures]]\ntitle = 'F'\nrun = 'r'"),
              HasSubstr("no run named 'r'"));
  EXPECT_THAT(error(head + "id = 'a'\nruns = [{name = 'r', verdict = 'keep', date = '1/2/2026'}]"),
              HasSubstr("must be in UTC"));
  write_file(folder / "b.toml", head + "id = 'a'");
  EXPECT_THAT(error(head + "id = 'a'"), HasSubstr("has the id 'a' too"));
}

TEST(Finding, GathersWorkloadsAndKeepsTheNewerRunOfEach) {
  Finding old = swept("lego", keep);
  old.runs.front().date = "2025-01-01T00:00:00Z";
  old.notes = "Written by hand.";
  const Finding finding = stored({old, swept("lego", flip), swept("bonsai", flip), old});
  EXPECT_EQ(finding.runs.size(), 2);
  EXPECT_EQ(finding.figures.size(), 2);
  EXPECT_EQ(finding.configurations.size(), 2);
  EXPECT_EQ(finding.notes, old.notes);
  EXPECT_EQ(finding.summary,
            "Time per step against dtype=fp32, on lego, bonsai: packed -2.5% to -2.5% (flip).");
}

TEST(Finding, DrawsOneVerdictFromAllWorkloads) {
  EXPECT_EQ(stored({swept("a", flip), swept("b", undecidable)}).verdict, flip);
  EXPECT_EQ(stored({swept("a", keep), swept("b", undecidable)}).verdict, keep);
  EXPECT_EQ(stored({swept("a", keep), swept("b", flip)}).verdict, undecidable);

  Finding elsewhere = swept("a", flip);
  elsewhere.runs.front().machine.name = "another card";
  EXPECT_EQ(stored({elsewhere, swept("b", keep)}).verdict, keep);
}

Finding with_engine(Finding finding, const std::string& engine) {
  std::string& run = finding.runs.front().name;
  run += " with " + engine;
  for (Figure& figure : finding.figures) figure.run = run;
  finding.configurations = {{run, "A", {{"device", engine}}}};
  return finding;
}

TEST(Finding, JudgesEachEngineOnACardAlone) {
  const Finding cuda = with_engine(swept("a", keep), "cuda");
  const Finding both = stored({cuda, with_engine(swept("a", flip), "vulkan")});
  EXPECT_EQ(both.verdict, flip);
  EXPECT_EQ(both.summary,
            "cuda: Time per step against dtype=fp32, on a: packed -2.5% (keep). "
            "vulkan: Time per step against dtype=fp32, on a: packed -2.5% (flip).");

  const Finding waiting = with_engine(swept("a", undecidable, true), "vulkan");
  const Finding gate = with_run("gate", "a", "packed", passed);
  EXPECT_EQ(stored({cuda, waiting, with_engine(gate, "cuda")}).verdict, undecidable);
  EXPECT_EQ(stored({cuda, waiting, with_engine(gate, "vulkan:1")}).verdict, flip);
}

TEST(Finding, LetsAGateSettleASweep) {
  const Finding waiting = swept("a", undecidable, true);
  EXPECT_EQ(stored({waiting, with_run("gate", "a", "packed", passed)}).verdict, flip);
  const Finding gain = with_run("gate", "b", "packed", better);
  EXPECT_EQ(stored({waiting, with_run("gate", "a", "packed", passed), gain}).verdict, flip);
  EXPECT_EQ(stored({with_run("gate", "a", "packed", passed), gain}).verdict, better);
  EXPECT_EQ(stored({with_run("gate", "a", "packed", failed), waiting}).verdict, keep);
  EXPECT_EQ(stored({waiting, with_run("gate", "a", "packed", undecided)}).verdict, undecidable);
  EXPECT_EQ(stored({swept("a", keep), with_run("gate", "a", "fp32", failed)}).verdict, flip);
}

}  // namespace
}  // namespace splat::bench
