#include "run/world_json.h"

#include <fmt/format.h>

#include "data/json_pose.h"
#include "formats/models/notes.h"
#include "model/packing.h"

namespace splat {

OrderedJson world_json(const World& world) {
  OrderedJson json{{"source", World::kSourceNames.at(static_cast<size_t>(world.source))},
                   {"up", triple(world.up)},
                   {"forward", triple(world.forward)},
                   {"centre", triple(world.centre)},
                   {"has_ground", world.has_ground},
                   {"metres_per_unit", nullptr}};
  if (world.metres_per_unit) json["metres_per_unit"] = *world.metres_per_unit;
  if (const std::optional<GpsFit>& gps = world.gps) {
    json.update({{"origin", OrderedJson::parse(fix_json(gps->origin))},
                 {"rms_metres", std::hypot(gps->horizontal_rms, gps->vertical_rms)},
                 {"horizontal_rms_metres", gps->horizontal_rms},
                 {"vertical_rms_metres", gps->vertical_rms},
                 {"inliers", gps->inliers},
                 {"photos", gps->photos}});
  }
  if (!world.gps_fault.empty()) json["gps_fault"] = world.gps_fault;
  return json;
}

World read_world(const JsonReader& json) {
  const JsonReader source = json.member("source");
  const auto* name = std::ranges::find(World::kSourceNames, source.text());
  if (name == World::kSourceNames.end()) source.fail("is not a name that this splat knows");
  const Vec3d up = read_direction(json.member("up"));
  World world{static_cast<World::Source>(name - World::kSourceNames.begin()), up,
              across(up, read_direction(json.member("forward"))),
              read_vector(json.member("centre")), json.member("has_ground").boolean()};
  if (const auto scale = json.find("metres_per_unit"))
    world.metres_per_unit = scale->positive_number();
  if (const auto origin = json.find("origin")) {
    const auto count = [&](const char* key) -> size_t {
      return json.member(key).whole_number(0, std::numeric_limits<int>::max());
    };
    world.gps = {read_fix(*origin), json.member("horizontal_rms_metres").number(),
                 json.member("vertical_rms_metres").number(), count("inliers"), count("photos")};
  }
  if (const auto fault = json.find("gps_fault")) world.gps_fault = fault->text();
  return world;
}

std::string text_of(const Fix& fix) {
  return fmt::format("latitude {:.7f}, longitude {:.7f}{}", fix.latitude, fix.longitude,
                     fix.altitude ? fmt::format(", altitude {:.1f} m", *fix.altitude) : "");
}

std::string about_world(const World& world) {
  constexpr std::array kSources{"nothing", "the cameras", "the cameras and the ground",
                                "GPS",     "the survey",  "edits"};
  const auto brief = [](Vec3d v) { return fmt::format("{:.4g},{:.4g},{:.4g}", v.x, v.y, v.z); };
  const Vec3d up = each_of(world.up, [](double n) { return std::round(1e4 * n) / 1e4 + 0.0; });
  std::string text =
      fmt::format("World frame, from {}: up is {}, the centre is {}, and {}.",
                  kSources.at(static_cast<size_t>(world.source)), brief(up), brief(world.centre),
                  world.metres_per_unit ? fmt::format("a unit is {:.5g} m", *world.metres_per_unit)
                                        : "the scale is not known");
  if (const std::optional<GpsFit>& gps = world.gps) {
    text += fmt::format("\nGPS fits {} of {} photos to {:.2f} m RMS. The centre is at {}.",
                        gps->inliers, gps->photos,
                        std::hypot(gps->horizontal_rms, gps->vertical_rms), text_of(gps->origin));
  }
  if (!world.gps_fault.empty()) text += fmt::format("\nGPS is not used: {}.", world.gps_fault);
  return text;
}

}  // namespace splat
