#include "blocks/plan.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "base/sha256.h"
#include "run/json.h"
#include "run/run_folder.h"

namespace splat::blocks {
namespace {

constexpr int kPlanVersion = 1;

std::string key_of(const JsonReader& contents) {
  constexpr size_t kDigits = 16;
  return platform::sha256(contents.dump()).substr(0, kDigits);
}

// JSON has no infinity, and writes null for it.
std::array<double, 2> limits_in(const JsonReader& json, double endless) {
  const std::vector<JsonReader> items = json.items();
  if (items.size() != 2) json.fail("must have two members");
  const auto limit = [&](const JsonReader& item) {
    return item.is_null() ? endless : item.number();
  };
  return {limit(items[0]), limit(items[1])};
}

Vec3d axis_in(const JsonReader& json) {
  const std::vector<double> numbers = json.numbers(3);
  return {numbers[0], numbers[1], numbers[2]};
}

Block block_in(const JsonReader& json, const std::array<Vec3d, 2>& axes, size_t views) {
  Block block{{axes, limits_in(json.member("low"), -Cell::kEndless),
               limits_in(json.member("high"), Cell::kEndless)}};
  for (const JsonReader& view : json.member("views").items())
    block.views.push_back(view.whole_number(0, static_cast<int>(views) - 1));
  block.photo_bytes =
      static_cast<size_t>(lesser(json.member("photo_bytes").positive_number(), 1e18));
  if (block.views.empty()) json.fail("has no views");
  return block;
}

}  // namespace

std::string to_json(const Plan& plan) {
  const auto& [across, ahead] = plan.blocks.front().cell.axes;
  OrderedJson contents{{"config", plan.config},    {"points", plan.points},
                       {"coarse", plan.coarse},    {"coarse_steps", plan.coarse_steps},
                       {"across", triple(across)}, {"ahead", triple(ahead)},
                       {"margin", plan.margin},    {"automatic", plan.is_automatic}};
  for (const auto& [cell, views, bytes] : plan.blocks)
    contents["blocks"].push_back(
        {{"low", cell.low}, {"high", cell.high}, {"views", views}, {"photo_bytes", bytes}});
  for (const auto& [name, identity, content] : plan.views)
    contents["views"].push_back({{"name", name}, {"identity", identity}, {"content", content}});
  if (plan.fits.sky.exists()) contents["sky"] = sky_json(plan.fits.sky);
  for (const auto& [name, value] : plan.fits.stages)
    contents["image_stages"][name] = triple(value.as<double>());
  contents["refined"] = OrderedJson::parse(splat::to_json(plan.fits.refined));
  const std::string text = contents.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
  return fmt::format(
      "{{\n  \"version\": {},\n  \"key\": \"{}\",\n  \"seconds\": {},\n  \"plan\": {}\n}}\n",
      kPlanVersion, key_of(JsonReader(kPlanFile, text)), plan.seconds, text);
}

Plan plan_of(const JsonReader& json) {
  json.require_version(kPlanVersion);
  const JsonReader contents = json.member("plan");
  Plan plan{.config = contents.member("config").text(),
            .points = contents.member("points").text(),
            .coarse = contents.member("coarse").text(),
            .margin = contents.member("margin").number(),
            .fits = fits_in(contents),
            .coarse_steps =
                static_cast<uint32_t>(contents.member("coarse_steps").whole_number(0, INT_MAX)),
            .is_automatic = contents.member("automatic").boolean(),
            .seconds = json.member("seconds").number(),
            .key = json.member("key").text()};
  if (plan.key != key_of(contents)) contents.fail("has been changed; restore it, or plan again");
  plan.views = mapped(contents.member("views").items(), [](const JsonReader& view) {
    return PlannedView{view.member("name").text(), view.member("identity").text(),
                       view.member("content").text()};
  });
  const std::array axes{axis_in(contents.member("across")), axis_in(contents.member("ahead"))};
  for (const JsonReader& block : contents.member("blocks").items())
    plan.blocks.push_back(block_in(block, axes, plan.views.size()));
  if (plan.blocks.empty() || plan.blocks.size() > kMaxBlocks)
    contents.fail("has too few or too many blocks");
  if (!plan.fits.refined.empty() && plan.fits.refined.size() != plan.views.size())
    contents.fail("has refined other views than its own");
  return plan;
}

std::string hash_of(const Splats& splats) {
  return fmt::format("{:08x}{:08x}{:08x}{:08x}{:08x}", checksum<Vec3f>(splats.means),
                     checksum<Vec3f>(splats.log_scales), checksum<Quat<float>>(splats.rotations),
                     checksum<float>(splats.opacity_logits), checksum<Vec3f>(splats.sh));
}

Splats as_splats(std::span<const Point> points) {
  Splats splats(points.size(), 0);
  for (size_t i = 0; i < points.size(); ++i) {
    splats.set_geometry(i, {points[i].position, {}, {1, 0, 0, 0}, 0});
    splats.sh[i] = points[i].colour;
  }
  return splats;
}

std::vector<Point> as_points(const Splats& splats) {
  std::vector<Point> points(splats.size());
  for (size_t i = 0; i < points.size(); ++i) points[i] = {splats.means[i], splats.sh[i]};
  return points;
}

std::vector<std::string> identities_of(std::span<const View> views) {
  int face = 0;
  return mapped(views, [&](const View& view) {
    face = view.shares_photo ? face + 1 : 0;
    return fmt::format("{:016x}{:016x}{:x}", view.id.bytes, view.id.pose, face);
  });
}

std::string content_of(const Camera& camera, Checksums pixels) {
  return fmt::format("{:08x}{:08x}{:08x}", checksum<Camera>({&camera, 1}), pixels.photo,
                     pixels.mask);
}

bool may_have(const View& view, std::string_view content) {
  constexpr size_t kDigits = 8;  // Of each part.
  const std::string plain = content_of(view.camera, {});
  return content.starts_with(plain.substr(0, kDigits)) &&
         content.ends_with(plain.substr(2 * kDigits)) != view.masked();
}

std::string blocks_text(size_t count) {
  return fmt::format("{} block{}", count, count == 1 ? "" : "s");
}

}  // namespace splat::blocks
