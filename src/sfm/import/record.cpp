#include "sfm/import/record.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json_reader.h"
#include "base/numbers.h"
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
  if (version < 3) return record;
  const JsonReader solver = json.member("solver");
  if (solver.text() == solver_name(Solver::splat)) record.solver = Solver::splat;
  if (solver.text() != solver_name(record.solver)) solver.fail("is neither splat nor colmap");
  record.device = json.member("device").text();
  record.seed = parse_number<uint64_t>(json.member("seed").text()).value_or(0);
  record.points = count("points");
  if (const auto error = json.find("reprojection_error"))
    record.reprojection_error = error->number();
  record.lost = mapped(json.member("lost").items(), &JsonReader::text);
  return record;
}

std::string to_json(const Record& record) {
  using Json = nlohmann::ordered_json;
  const auto rounded = [](double value) { return std::round(1000 * value) / 1000; };
  const auto stages = mapped(record.stages, [&](const StageTime& stage) {
    return Json{{"name", stage.name},
                {"seconds", rounded(stage.seconds)},
                {"cpu_seconds", rounded(stage.cpu_seconds)}};
  });
  const Json json{{"version", record.version},
                  {"key", record.key},
                  {"solver", solver_name(record.solver)},
                  {"device", record.device},
                  {"seed", std::to_string(record.seed)},  // Few readers keep 64 bits of a number.
                  {"frames", record.frames},
                  {"photos", record.photos},
                  {"placed", record.placed},
                  {"points", record.points},
                  {"reprojection_error", rounded(record.reprojection_error.value_or(NAN))},
                  {"lost", record.lost},
                  {"stages", stages}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace splat::capture
