#include "sfm/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/json_reader.h"
#include "splat/error.h"

namespace splat::capture {

Record read_record(const std::filesystem::path& path) {
  const JsonReader json(path);
  const auto count = [&](const char* key) -> size_t {
    return json.member(key).whole_number(0, std::numeric_limits<int>::max());
  };
  const auto version = static_cast<int>(count("version"));
  if (version > kRecordVersion) {
    throw FileError(path, fmt::format("this splat reads import version {}, not {}; update splat",
                                      kRecordVersion, version));
  }
  Record record{version, json.member("key").text(), count("frames"), count("photos"),
                count("placed")};
  for (const JsonReader& stage : json.member("stages").items()) {
    record.stages.push_back({stage.member("name").text(), stage.member("seconds").number(),
                             stage.member("cpu_seconds").number()});
  }
  return record;
}

std::string to_json(const Record& record) {
  std::vector<std::string> stages(record.stages.size());
  std::ranges::transform(record.stages, stages.begin(), [](const StageTime& stage) {
    return fmt::format(R"(    {{"name": "{}", "seconds": {:.2f}, "cpu_seconds": {:.2f}}})",
                       stage.name, stage.seconds, stage.cpu_seconds);
  });
  return fmt::format(R"({{
  "version": {},
  "key": "{}",
  "frames": {},
  "photos": {},
  "placed": {},
  "stages": [
{}
  ]
}}
)",
                     record.version, record.key, record.frames, record.photos, record.placed,
                     fmt::join(stages, ",\n"));
}

}  // namespace splat::capture
