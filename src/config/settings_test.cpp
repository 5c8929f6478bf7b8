#include "testing/settings.h"

#include <fmt/format.h>

#include <map>
#include <sstream>

#include "base/files.h"
#include "config/presets.h"
#include "config/setting_table.h"
#include "train/engines.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal(std::initializer_list<std::string_view> sets,
                    Purpose purpose = Purpose::train) {
  return error_of([&] { settings_with(sets, purpose); });
}

class ConfigFile : public testing::Test {
 protected:
  SettingSources holding(std::string_view text) {
    write_file(folder_ / "a.toml", text);
    return {.config = folder_ / "a.toml"};
  }
  std::string error_for(std::string_view text) {
    return error_of([&] { load_settings(holding(text), Purpose::train); });
  }

 private:
  ScratchFolder folder_;
};

TEST_F(ConfigFile, LayersApplyInOrder) {
  SettingSources sources = holding("preset = 'reference'\nseed = 1\nsteps = 10\nsh_degree = 1");
  sources.flags.push_back({"steps", "30", "--steps"});
  const Settings settings = settings_with({"steps=20", "seed = 2"}, Purpose::train, sources);
  EXPECT_EQ(settings.density.policy, Policy::original);
  EXPECT_EQ(settings.sh_degree, 1);
  EXPECT_EQ(settings.seed, 2);
  EXPECT_EQ(settings.steps, 30);
}

TEST_F(ConfigFile, EveryPresetReadsBackForEveryPurpose) {
  for (const std::string_view name : preset_names()) {
    const std::string preset = "preset=" + std::string(name);
    const Settings settings =
        settings_with({preset, "pace=[3,0,4]", "max_memory=1.5G", "backend.fast_math=false"});
    const std::string text = to_toml(settings);
    EXPECT_THAT(text, HasSubstr("fast_math = false\n"));
    EXPECT_EQ(to_toml(from_toml(text, "text")), text);
    for (const Purpose purpose : {Purpose::train, Purpose::replay, Purpose::render}) {
      const Settings read = load_settings(holding(text), purpose);
      EXPECT_THAT(differences(read, settings), testing::IsEmpty());
      EXPECT_EQ(read.max_memory, size_t{1536} << 20);
      EXPECT_EQ(read.backend.empty(), purpose == Purpose::render);
    }
  }
}

TEST_F(ConfigFile, ALaterLengthReplacesAnEarlierOne) {
  const SettingSources paced = holding("steps = 7\npace = [3, 4]");
  EXPECT_THAT(settings_with({"steps=7"}, Purpose::train, paced).pace, ElementsAre(3, 4));
  EXPECT_TRUE(settings_with({"steps=8"}, Purpose::train, paced).pace.empty());
  const Settings timed = settings_with({"seconds=2"}, Purpose::train, paced);
  EXPECT_TRUE(timed.pace.empty() && timed.steps == 0);
  EXPECT_EQ(settings_with({"steps=8"}, Purpose::train, holding("seconds = 2")).seconds, 0);
}

TEST_F(ConfigFile, FaultsGiveTheirLine) {
  EXPECT_THAT(error_for("\n[loss]\nl1 = -1"), HasSubstr("a.toml:3: loss.l1 must be a number"));
  EXPECT_THAT(error_for("[loss]\nsteps = 1"), HasSubstr("the nearest is 'steps'"));
  EXPECT_THAT(error_for("seed = 1\nsteps = "), HasSubstr("a.toml:2: not valid TOML"));
  EXPECT_THAT(error_for("steps = 8\npace = [3, 4]"), HasSubstr("a.toml:2: pace adds up to 7"));
  EXPECT_THAT(error_for("version = 3\nnew = 1"), HasSubstr("update splat"));
}

TEST_F(ConfigFile, APresetUnderAFullConfigIsRefused) {
  const SettingSources full = holding(to_toml(default_settings()));
  EXPECT_THAT(error_of([&] { settings_with({"preset=fast"}, Purpose::train, full); }),
              HasSubstr("preset fast would have no effect"));
}

TEST_F(ConfigFile, OneOfAnOlderVersionTakesFormerValuesOnlyForWhatItLacks) {
  SettingSources sources = holding("version = 1");
  sources.base = settings_with({"max_host_memory=1GiB"});
  const auto limit_after = [&](std::string_view text) {
    holding(text);
    return load_settings(sources, Purpose::train).max_host_memory >> 20;
  };
  EXPECT_EQ(limit_after("version = 1"), 0);
  EXPECT_EQ(limit_after("version = 1\nmax_host_memory = '2MiB'"), 2);
  EXPECT_EQ(limit_after("version = 2"), 1024);
  EXPECT_EQ(limit_after("seed = 1"), 1024);
}

// Fails for a new setting or a new default until its row says what the release had.
TEST(Settings, ThoseOfTheFirstReleaseAreRemembered) {
  const std::string manual = read_text("tests/stored/0.1.0/settings.md");
  std::map<std::string, std::string> cells;  // Such as "0.87; quality 0.9; reference 0.9".
  std::istringstream lines(manual);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| `")) continue;
    const size_t end = line.find("` | ");
    cells[line.substr(3, end - 3)] = line.substr(end + 4, line.find(" |", end + 3) - end - 4);
  }
  const Settings plain = from_toml("version = 1", "");
  for (const Setting& setting : setting_table()) {
    const std::string key(setting.field.key);
    const auto cell = cells.extract(key);
    if (cell.empty()) {
      // An engine's option is `auto` unless it is given.
      EXPECT_TRUE(setting.formerly.version >= 1 || key.starts_with("backend."))
          << key << " is new; end its row with what 0.1.0 did, such as {1, \"false\"}";
      continue;
    }
    std::string values = setting.field.get(plain);
    for (const std::string name : {"fast", "quality", "reference"}) {
      const std::string value =
          setting.field.get(from_toml("version = 1\npreset = '" + name + "'", ""));
      if (key != "preset" && value != setting.field.get(plain))
        values += fmt::format("; {} {}", name, value);
    }
    std::erase(values, '"');
    EXPECT_EQ(values, cell.mapped())
        << key << " has changed; end its row with {1, \"0.1.0's value\"}";
  }
  EXPECT_THAT(cells, testing::IsEmpty()) << "old config files have these keys";
}

TEST(Settings, LetterCaseMattersOnlyInAPath) {
  EXPECT_EQ(to_toml(settings_with({"preset=FAST", "density.policy=MCMC", "steps=Auto",
                                   "backend.tile_sort=Global_Radix", "antialiased=True"})),
            to_toml(settings_with({"preset=fast", "density.policy=mcmc", "steps=auto",
                                   "backend.tile_sort=global_radix", "antialiased=true"})));
  const std::string path = "/My \"桜\"\\\tScene.PLY";
  EXPECT_EQ(from_toml(to_toml(settings_with({"seeding.model=" + path})), "").seeding.model, path);
  EXPECT_EQ(settings_with({"seeding.model=a"}).seeding.model,
            std::filesystem::current_path() / "a");
  EXPECT_THAT(refusal({"seeding.model=\xff.ply"}), HasSubstr("UTF-8"));
}

TEST(Settings, EverySettingRefusesNonsense) {
  for (const Setting& setting : setting_table()) {
    if (setting.field.values == "a path") continue;
    for (const char* value : {"", "nan", "inf", "-1", "1x", "1e99", "[1,x]"}) {
      const std::string key(setting.field.key);
      EXPECT_THAT(refusal({key + "=" + value}), HasSubstr(key + " must be")) << value;
    }
  }
  EXPECT_THAT(refusal({"steps=1.5"}), HasSubstr("whole number"));
  EXPECT_EQ(settings_with({"max_splats=1e6"}).max_splats, 1'000'000);
  EXPECT_EQ(settings_with({"steps=30_000"}).steps, 30'000);
}

TEST(Settings, ThoseWithoutEffectAreRefused) {
  EXPECT_THAT(refusal({"density.policy=mcmc", "density.threshold=1"}), HasSubstr("no effect"));
  EXPECT_THAT(refusal({"density.fade_factor=0.2", "density.fade_every=0"}),
              HasSubstr("fade_every is 0"));
  EXPECT_EQ(refusal({"density.fade_factor=0.2", "density.fade_every=0.1"}), "no error");
  EXPECT_THAT(refusal({"scale.steps=9", "steps=9"}), HasSubstr("no effect"));
  EXPECT_THAT(refusal({"steps=9"}, Purpose::replay), HasSubstr("this command"));
  EXPECT_EQ(refusal({"loss.l2=1"}, Purpose::replay), "no error");
  EXPECT_THAT(refusal({"loss.l2=1"}, Purpose::evaluate), HasSubstr("this command"));
}

TEST(Settings, ContradictionsAreRefused) {
  EXPECT_THAT(refusal({"density.from=0.9", "density.until=0.5"}), HasSubstr("less than"));
  EXPECT_THAT(refusal({"schedule.average_snapshots=2", "schedule.average_from=0.01"}),
              HasSubstr("must come after"));
  EXPECT_THAT(refusal({"loss.l1=0", "loss.l2=0", "loss.ssim=0"}), HasSubstr("above 0"));
  EXPECT_THAT(refusal({"preset=reference", "density.policy=mcmc"}), HasSubstr("--max-splats"));
}

TEST(Settings, APolicyBringsItsDefaultsWhichCanBeChanged) {
  const Settings settings = settings_with({"density.noise=7", "density.policy=mcmc"});
  EXPECT_EQ(settings.density.noise, 7);
  EXPECT_FLOAT_EQ(objective_of(settings).opacity_regulariser, 0.01F);
}

}  // namespace
}  // namespace splat
