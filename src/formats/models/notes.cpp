#include "formats/models/notes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/json_reader.h"
#include "base/text_reader.h"
#include "model/packing.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr const char* kOriginKey = "survey_origin";
constexpr const char* kSkyKey = "sky_beyond";
constexpr const char* kGpsKey = "gps_origin";
constexpr const char* kWhiteComment = "background white";
constexpr const char* kAxesComment = "axes east down north";
constexpr const char* kWhiteMember = R"("background":"white")";

// The value of a comment "KEY VALUE" or "KEY=VALUE".
std::optional<double> comment_value(const ModelSource& source,
                                    std::span<const std::string_view> comments,
                                    const std::string& key) {
  for (const std::string_view comment : comments) {
    const size_t end = comment.find_first_of(" \t=:");
    if (end != key.size() || lower_case(comment.substr(0, end)) != key) continue;
    const size_t start = std::min(comment.find_first_not_of(" \t=:", end), comment.size());
    const std::optional<double> value = parse_number<double>(comment.substr(start));
    if (!value || !std::isfinite(*value)) {
      source.fail("its comment " + excerpt(comment) + " does not give a number");
    }
    return value;
  }
  return std::nullopt;
}

}  // namespace

std::string fix_json(const Fix& fix) {
  return fmt::format(R"({{"latitude":{},"longitude":{},"altitude":{}}})", fix.latitude,
                     fix.longitude, fix.altitude ? fmt::to_string(*fix.altitude) : "null");
}

Fix read_fix(const JsonReader& json) {
  const std::optional<JsonReader> altitude = json.find("altitude");
  return {json.member("latitude").number(), json.member("longitude").number(),
          altitude ? std::optional(altitude->number()) : std::nullopt};
}

std::string notes_comments(const WriteOptions& options) {
  const Vec3d origin = options.origin;
  std::string text = options.over_white ? fmt::format("comment {}\n", kWhiteComment) : "";
  if (const auto& [centre, radius] = options.sky; options.sky.exists()) {
    text += fmt::format("comment skyx {}\ncomment skyy {}\ncomment skyz {}\ncomment skyradius {}\n",
                        centre.x, centre.y, centre.z, radius);
  }
  if (const std::optional<Fix>& fix = options.gps_origin) {
    text +=
        fmt::format("comment latitude {}\ncomment longitude {}\n", fix->latitude, fix->longitude);
    if (fix->altitude) text += fmt::format("comment altitude {}\n", *fix->altitude);
    text += fmt::format("comment {}\n", kAxesComment);
  }
  if (origin == Vec3d{}) return text;
  return text + fmt::format("comment offsetx {}\ncomment offsety {}\ncomment offsetz {}\n",
                            origin.x, origin.y, origin.z);
}

void read_notes_comments(const ModelSource& source, std::span<const std::string_view> comments,
                         ModelFile& model) {
  const auto vector = [&](const std::string& stem, double fallback) {
    return each_of(Vec3<char>{'x', 'y', 'z'}, [&](char axis) {
      return comment_value(source, comments, stem + axis).value_or(fallback);
    });
  };
  model.over_white = std::ranges::count(comments, kWhiteComment) > 0;
  model.sky = {vector("sky", 0), comment_value(source, comments, "skyradius").value_or(0)};
  if (std::ranges::count(comments, kAxesComment) > 0) {
    const auto latitude = comment_value(source, comments, "latitude");
    const auto longitude = comment_value(source, comments, "longitude");
    if (latitude && longitude)
      model.gps_origin = {*latitude, *longitude, comment_value(source, comments, "altitude")};
  }
  const Vec3d offset = vector("offset", 0);
  model.origin += offset;
  if (offset != Vec3d{} &&
      (vector("shift", 0) != Vec3d{} || vector("scale", 1) != Vec3d{1, 1, 1})) {
    source.warn(model, "the shift and scale in its comments are not applied, only the offset");
  }
}

std::string notes_members(const WriteOptions& options) {
  const Vec3d origin = options.origin;
  std::vector<std::string> members;
  if (options.over_white) members.emplace_back(kWhiteMember);
  if (origin != Vec3d{})
    members.push_back(fmt::format(R"("{}":[{},{},{}])", kOriginKey, origin.x, origin.y, origin.z));
  if (const auto& [centre, radius] = options.sky; options.sky.exists()) {
    members.push_back(
        fmt::format(R"("{}":[{},{},{},{}])", kSkyKey, centre.x, centre.y, centre.z, radius));
  }
  if (options.gps_origin)
    members.push_back(fmt::format(R"("{}":{})", kGpsKey, fix_json(*options.gps_origin)));
  return fmt::to_string(fmt::join(members, ","));
}

void read_notes_members(const std::optional<JsonReader>& extras, ModelFile& model) {
  if (!extras) return;
  std::optional<JsonReader> origin;
  try {
    origin = extras->find(kOriginKey);
  } catch (const FileError&) {
    return;  // It is no object.
  }
  const std::optional<JsonReader> background = extras->find("background");
  model.over_white = background && background->is_text() && background->text() == "white";
  if (const std::optional<JsonReader> sky = extras->find(kSkyKey)) {
    const std::vector<double> sphere = sky->numbers(4);
    model.sky = {{sphere[0], sphere[1], sphere[2]}, sphere[3]};
  }
  if (const std::optional<JsonReader> fix = extras->find(kGpsKey))
    model.gps_origin = read_fix(*fix);
  if (!origin) return;
  const std::vector<double> xyz = origin->numbers(3);
  model.origin += Vec3d{xyz[0], xyz[1], xyz[2]};
}

bool is_notes_object(std::string_view text) {
  const auto opens_with = [&](const char* key) {
    return text.starts_with(fmt::format(R"({{"{}")", key));
  };
  return std::ranges::any_of(std::array{kOriginKey, kSkyKey, kGpsKey}, opens_with) ||
         text.starts_with(fmt::format("{{{}", kWhiteMember));
}

Vec3d origin_near(const Spread& positions) {
  constexpr double kFarUnits = 1000;
  constexpr double kFarRadii = 30;
  if (length(positions.centre) <= std::max(kFarUnits, kFarRadii * positions.radius)) return {};
  return each_of(positions.centre, [](double value) { return std::round(value); });
}

}  // namespace splat
