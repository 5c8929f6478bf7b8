#include "scene/edit_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/json_pose.h"
#include "math/turns.h"

namespace splat::edits {
namespace {

constexpr int kListVersion = 1;
constexpr size_t kMostEdits = 10000;
constexpr size_t kMostStrokePoints = 10000;

bool is_inverted(const JsonReader& json) {
  const std::optional<JsonReader> invert = json.find("invert");
  return invert && invert->boolean();
}

template <size_t kCount>
std::array<Vec3d, kCount> points_of(const JsonReader& json) {
  const JsonReader list = json.member("points");
  const std::vector<JsonReader> items = list.items();
  if (items.size() != kCount) list.fail(fmt::format("must hold {} points", kCount));
  std::array<Vec3d, kCount> points{};
  std::ranges::transform(items, points.begin(), read_vector);
  return points;
}

Edit box_of(const JsonReader& json) {
  json.allow_only({"edit", "centre", "size", "up", "forward", "invert"});
  const Vec3d centre = read_vector(json.member("centre"));
  const Vec3d half = 0.5 * read_vector(json.member("size"));
  if (largest(-1.0 * half) >= 0) json.member("size").fail("must hold lengths above 0");
  const auto direction = [&](const char* key, Vec3d usual) {
    return json.find(key) ? read_direction(json.member(key)) : usual;
  };
  const Vec3d y = -1.0 * direction("up", {0, -1, 0});
  const Vec3d z = across(y, direction("forward", {0, 0, 1}));
  const Vec3d x = cross(y, z);
  const Mat3<double> turn{{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
  return Crop{Box{centre - half, centre + half, turn}, {}, is_inverted(json)};
}

Edit sphere_of(const JsonReader& json) {
  json.allow_only({"edit", "centre", "radius", "invert"});
  const Ball ball{read_vector(json.member("centre")), json.member("radius").positive_number()};
  return Crop{{}, ball, is_inverted(json)};
}

Stroke stroke_of(const JsonReader& json) {
  json.allow_only({"view", "points", "radius"});
  const std::optional<JsonReader> radius = json.find("radius");
  const JsonReader list = json.member("points");
  Stroke stroke{read_pose(json.member("view")), {}, radius ? radius->positive_number() : 0};
  for (const JsonReader& point : list.items()) {
    const std::vector<double> xy = point.numbers(2);
    stroke.points.push_back({xy[0], xy[1]});
  }
  const size_t fewest = radius ? 1 : 3;
  if (stroke.points.size() < fewest || stroke.points.size() > kMostStrokePoints)
    list.fail(fmt::format("must hold from {} to {} points", fewest, kMostStrokePoints));
  return stroke;
}

Edit delete_of(const JsonReader& json) {
  json.allow_only({"edit", "strokes"});
  return Delete{mapped(json.member("strokes").items(), stroke_of)};
}

Edit level_of(const JsonReader& json) {
  json.allow_only({"edit", "points", "above"});
  const Level level{points_of<3>(json), read_vector(json.member("above"))};
  const auto [a, b, c] = level.points;
  const Vec3d area = cross(b - a, c - a);
  if (!(length(area) > 1e-3 * length(b - a) * length(c - a)))
    json.member("points").fail("must not lie on one line");
  if (dot(area, level.above - a) == 0) json.member("above").fail("must not lie in their plane");
  return level;
}

Edit distance_of(const JsonReader& json) {
  json.allow_only({"edit", "points", "metres"});
  const Distance distance{points_of<2>(json), json.member("metres").positive_number()};
  if (distance.points[0] == distance.points[1]) json.member("points").fail("must differ");
  return distance;
}

Edit start_of(const JsonReader& json) {
  json.allow_only({"edit", "view"});
  return Start{read_pose(json.member("view"))};
}

template <class Plain>
Edit plain_of(const JsonReader& json) {
  json.allow_only({"edit"});
  return Plain{};
}

struct Kind {
  std::string_view name;
  Edit (*read)(const JsonReader&);
};

constexpr std::array kKinds{Kind{"box", box_of},
                            Kind{"sphere", sphere_of},
                            Kind{"delete", delete_of},
                            Kind{"sky", plain_of<DropSky>},
                            Kind{"floaters", plain_of<DropFloaters>},
                            Kind{"subject", plain_of<CutOut>},
                            Kind{"world", plain_of<UseWorld>},
                            Kind{"level", level_of},
                            Kind{"distance", distance_of},
                            Kind{"start", start_of}};

}  // namespace

Listed read_edit(const JsonReader& json) {
  const JsonReader name = json.member("edit");
  const Kind* kind = find_by(kKinds, lower_case(name.text()), &Kind::name);
  if (kind == nullptr) {
    name.fail(fmt::format("is {}, and not one of {}", excerpt(name.text()),
                          fmt::join(mapped(kKinds, &Kind::name), ", ")));
  }
  return {kind->read(json), json.dump()};
}

std::vector<Listed> read_list(const JsonReader& file) {
  file.require_version(kListVersion);
  const JsonReader list = file.member("edits");
  const std::vector<JsonReader> items = list.items();
  if (items.size() > kMostEdits) list.fail(fmt::format("holds more than {}", kMostEdits));
  return mapped(items, read_edit);
}

std::string list_json(std::span<const Listed> list) {
  return fmt::format("{{\"version\": {}, \"edits\": [\n{}\n]}}\n", kListVersion,
                     fmt::join(mapped(list, &Listed::json), ",\n"));
}

}  // namespace splat::edits
