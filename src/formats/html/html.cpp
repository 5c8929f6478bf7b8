#include "formats/html/html.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.h"
#include "formats/embedded.h"
#include "formats/images/codecs.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "math/standard.h"
#include "model/edit.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr int kPageVersion = 1;
// SPZ has fixed steps and a fixed range, so the scene is scaled to suit them.
constexpr double kStoredDistance = 8;  // From the first camera to what it looks at.
constexpr double kStoredReach = 2000;
constexpr std::array kStoredLogScales{-10.0F, 5.9F};
// As base64 it must fit in one of a browser's strings.
constexpr size_t kMaxSpzBytes = 400'000'000;

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text(4 * divide_up<size_t>(bytes.size(), 3), '=');
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const std::string_view group = bytes.substr(i, 3);
    uint32_t bits = 0;
    for (size_t k = 0; k < group.size(); ++k)
      bits |= static_cast<uint8_t>(group[k]) << (16 - 8 * k);
    for (size_t k = 0; k <= group.size(); ++k)
      text[i / 3 * 4 + k] = kDigits[bits >> (18 - 6 * k) & 63];
  }
  return text;
}

std::string data_url(std::string_view type, std::string_view text) {
  return fmt::format("data:{};charset=utf-8;base64,{}", type, base64(text));
}

// An import map of export.js and all that it imports. A data: URL has no neighbours, so each
// "./name" becomes "splat/name".
std::string import_map() {
  constexpr std::string_view kImport = "from \"./";
  std::vector<std::string> names{"export.js"};
  std::vector<std::string> entries;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string text(formats::embedded_files().at(names[i]));
    for (size_t at = text.find(kImport); at != std::string::npos; at = text.find(kImport, at)) {
      const size_t start = at + kImport.size();
      const std::string name = text.substr(start, text.find('"', start) - start);
      if (std::ranges::count(names, name) == 0) names.push_back(name);
      text.replace(at, kImport.size(), "from \"splat/");
    }
    entries.push_back(
        fmt::format(R"("splat/{}": "{}")", names[i], data_url("text/javascript", text)));
  }
  return fmt::format(R"({{"imports": {{{}}}}})", fmt::join(entries, ",\n"));
}

Similarity fit_to_spz(Splats& splats, const Orbit& home) {
  const double scale = kStoredDistance / length(home.eye - home.centre);
  const Similarity stored_from_model{scaling_by(scale), -scale * home.centre};
  transform(splats, stored_from_model.linear, stored_from_model.shift);
  // A splat that is far out looks the same from nearer by, at a size to match.
  for (size_t i = 0; i < splats.size(); ++i) {
    const auto share =
        static_cast<float>(lesser(kStoredReach / length(splats.means[i].as<double>()), 1.0));
    const auto stored = [&](float log_scale) {
      return clamped(log_scale + std::log(share), kStoredLogScales[0], kStoredLogScales[1]);
    };
    const Vec3f before = splats.log_scales[i];
    splats.means[i] = share * splats.means[i];
    splats.log_scales[i] = {stored(before.x), stored(before.y), stored(before.z)};
  }
  return stored_from_model;
}

nlohmann::json limits_json(const PageLimits& limits, const Similarity& frame) {
  return {{"heading", list_of(limits.heading)},
          {"yaw", limits.yaw},
          {"pitch", limits.pitch},
          {"tethered", limits.circles_subject ? "centre" : "eye"},
          {"post", list_of(frame(limits.post))},
          {"tether", frame.scale() * limits.tether},
          {"distance", {frame.scale() * limits.distance[0], frame.scale() * limits.distance[1]}},
          {"flying", limits.starts_flying}};
}

std::string poster_url(const Page& page) {
  if (!page.background) return "data:image/png;base64," + base64(encode_png(page.poster));
  return "data:image/jpeg;base64," + base64(encode_jpeg(page.poster, {.quality = 80}));
}

std::string css_of(std::optional<Vec3f> background) {
  return background ? css_colour(*background) : "transparent";
}

}  // namespace

nlohmann::json pose_json(const Orbit& pose) {
  return {{"eye", list_of(pose.eye)},
          {"centre", list_of(pose.centre)},
          {"up", list_of(normalized(pose.up))},
          {"zoom", pose.zoom}};
}

std::string css_colour(Vec3f colour) {
  const Rgba8 bytes = to_rgba8(colour);
  return fmt::format("#{:02x}{:02x}{:02x}", bytes.r, bytes.g, bytes.b);
}

std::string page_text(const nlohmann::json& json) {
  std::string text;
  // Names need not be UTF-8.
  for (const char c :
       json.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace)) {
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  }
  return text;
}

void write_html(ModelTarget& target, const Splats& splats) {
  Splats stored = splats;
  const Page& page = target.options.page;
  const Similarity frame = fit_to_spz(stored, page.home);
  Encoded spz;
  try {
    spz = encode_model(stored, "spz", {.version = 3});
  } catch (const Error& error) {
    throw FileError(target.path, error.what());
  }
  if (spz.bytes.size() > kMaxSpzBytes) {
    target.fail("the scene is too large for a browser; crop it, or lower its SH degree");
  }
  for (const std::string& warning : spz.warnings) target.warn(warning);
  const auto [red, green, blue] = page.background.value_or(Vec3f{});
  nlohmann::json scene{{"version", kPageVersion},
                       {"title", page.title},
                       {"showsTitle", page.shows_title},
                       {"home", pose_json(page.home.moved(frame))},
                       {"limits", page.limits ? limits_json(*page.limits, frame) : nullptr},
                       {"spins", page.spins},
                       {"background", {red, green, blue, page.background ? 1 : 0}},
                       {"near", frame.scale() * kNearPlane}};
  if (const std::optional<Fix>& fix = target.options.gps_origin) {
    scene["gps_origin"] = nlohmann::json::parse(fix_json(*fix));
    scene["gps_origin"].update(
        {{"place", list_of(frame.shift)}, {"metres_per_unit", 1 / frame.scale()}});
  }
  const auto& files = formats::embedded_files();
  write_file(
      target.path,
      fmt::format(
          fmt::runtime(files.at("export.html")),
          fmt::arg("icon", data_url("image/svg+xml", files.at("icon.svg"))),
          fmt::arg("style", fmt::format("{}{}", files.at("stage.css"), files.at("export.css"))),
          fmt::arg("background", css_of(page.background)), fmt::arg("poster", poster_url(page)),
          fmt::arg("poster_field", 100 * kPosterField), fmt::arg("modules", import_map()),
          fmt::arg("scene", page_text(scene)), fmt::arg("spz", base64(spz.bytes))));
}

}  // namespace splat
