#include "formats/html/html.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.h"
#include "formats/embedded.h"
#include "formats/models/formats.h"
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

// Gives the scale.
double fit_to_spz(Splats& splats, Orbit& home) {
  const double scale = kStoredDistance / length(home.eye - home.centre);
  transform(splats, {{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}, -scale * home.centre);
  home.eye = scale * (home.eye - home.centre);
  home.centre = {};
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
  return scale;
}

}  // namespace

nlohmann::json pose_json(const Orbit& pose) {
  const auto list = [](Vec3d v) { return std::array{v.x, v.y, v.z}; };
  return {{"eye", list(pose.eye)},
          {"centre", list(pose.centre)},
          {"up", list(normalized(pose.up))},
          {"zoom", pose.zoom}};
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
  Orbit home = target.options.home;
  const double scale = fit_to_spz(stored, home);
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
  const double shade = target.options.over_white ? 1 : 0;
  const std::string scene = page_text({{"version", kPageVersion},
                                       {"title", target.options.title},
                                       {"home", pose_json(home)},
                                       {"background", {shade, shade, shade}},
                                       {"near", scale * kNearPlane}});
  const auto& files = formats::embedded_files();
  write_file(
      target.path,
      fmt::format(fmt::runtime(files.at("export.html")),
                  fmt::arg("icon", data_url("image/svg+xml", files.at("icon.svg"))),
                  fmt::arg("style", files.at("stage.css")), fmt::arg("modules", import_map()),
                  fmt::arg("scene", scene), fmt::arg("spz", base64(spz.bytes))));
}

}  // namespace splat
