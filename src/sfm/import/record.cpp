#include "sfm/import/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "base/errors.h"
#include "base/json_reader.h"
#include "base/ranges.h"

namespace splat::capture {

Record read_record(const fs::path& path) {
  const JsonReader json(path);
  const auto count = [&](const char* key) -> size_t {
    return json.member(key).whole_number(0, std::numeric_limits<int>::max());
  };
  const auto version = static_cast<int>(count("version"));
  if (version > kRecordVersion) {
    throw file_error(path, "this splat reads import version {}, not {}; update splat",
                     kRecordVersion, version);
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
  const auto stages = mapped(record.stages, [](const StageTime& stage) {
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
