#include "formats/html/html.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.h"
#include "formats/embedded.h"
#include "formats/images/codecs.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "formats/models/sog.h"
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
constexpr const char* kTooLargeForPage =
    "the scene is too large for a single page; convert it with --stream, which writes a site";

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

// An import map of a script and all that it imports. A data: URL has no neighbours, so each
// "./name" becomes "splat/name".
std::string import_map(const std::string& script) {
  constexpr std::string_view kImport = "from \"./";
  std::vector<std::string> names{script};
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

std::string poster_element(const Page& page) {
  return fmt::format(
      R"(<img class="poster" alt="" style="width: {}vmin" src="data:image/{};base64,{}">)",
      100 * kPosterField, page.background ? "jpeg" : "png",
      base64(page.background ? encode_jpeg(page.poster, {.quality = 80})
                             : encode_png(page.poster)));
}

std::string css_of(std::optional<Vec3f> background) {
  return background ? css_colour(*background) : "transparent";
}

// `frame` takes the model's frame to that of the splats that the page draws.
nlohmann::json stage_json(const WriteOptions& options, const Similarity& frame) {
  const Page& page = options.page;
  const auto [red, green, blue] = page.background.value_or(Vec3f{});
  nlohmann::json scene{{"version", kPageVersion},
                       {"title", page.title},
                       {"showsTitle", page.shows_title},
                       {"home", pose_json(page.home.moved(frame))},
                       {"limits", page.limits ? limits_json(*page.limits, frame) : nullptr},
                       {"spins", page.spins},
                       {"background", {red, green, blue, page.background ? 1 : 0}},
                       {"near", frame.scale() * kNearPlane}};
  if (const std::optional<Fix>& fix = options.gps_origin) {
    scene["gps_origin"] = nlohmann::json::parse(fix_json(*fix));
    scene["gps_origin"].update(
        {{"place", list_of(frame.shift)}, {"metres_per_unit", 1 / frame.scale()}});
  }
  return scene;
}

// `splats` is what the page's script opens.
std::string whole_page(const Page& page, const nlohmann::json& scene, const std::string& splats) {
  const auto& files = formats::embedded_files();
  const std::string script = page.streams ? "site.js" : "export.js";
  return fmt::format(
      fmt::runtime(files.at("export.html")), fmt::arg("reach", page.streams ? "'self'" : "'none'"),
      fmt::arg("icon", data_url("image/svg+xml", files.at("icon.svg"))),
      fmt::arg("style", fmt::format("{}{}", files.at("stage.css"), files.at("export.css"))),
      fmt::arg("background", css_of(page.background)),
      fmt::arg("poster", page.streams ? "" : poster_element(page)),
      fmt::arg("modules", import_map(script)), fmt::arg("script", script),
      fmt::arg("scene", page_text(scene)), fmt::arg("splats", splats));
}

std::string url_escaped(std::string_view name) {
  std::string text;
  for (const char c : name) {
    const bool is_plain = ('a' <= c && c <= 'z') || c == '.';
    text += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return text;
}

void write_site(ModelTarget& target, const Splats& splats) {
  if (target.path.has_parent_path()) make_folder(target.path.parent_path());
  FileWriter file(target.path);
  const fs::path index = index_beside(target.path);
  WriteOptions options = target.options;
  options.version = 2;  // As sog.js reads.
  target.warnings = write_model(index, splats, options);
  nlohmann::json scene = stage_json(options, {scaling_by(1.0), {}});
  scene.update({{"shCount", sh_count(splats.sh_degree)}, {"antialiased", splats.antialiased}});
  const std::string folder = url_escaped(index.parent_path().filename().string());
  file.write(whole_page(options.page, scene, fmt::format("{}/{}", folder, sog::kIndexName)));
  file.commit();
}

}  // namespace

fs::path index_beside(const fs::path& page) {
  return fs::path(page).replace_extension(".lod") / sog::kIndexName;
}

void require_fits_in_page(const Splats& splats) {
  // As texels.js lays them out, in the tallest texture that a browser offers.
  constexpr size_t kMostTexels = size_t{4096} * 32768;
  const size_t stride = 2 + divide_up(3 * (sh_count(splats.sh_degree) - 1), 16);
  if (splats.size() * stride > kMostTexels) throw Error(kTooLargeForPage);
}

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
  const Page& page = target.options.page;
  if (page.streams) return write_site(target, splats);
  Splats stored = splats;
  const Similarity frame = fit_to_spz(stored, page.home);
  Encoded spz;
  try {
    spz = encode_model(stored, "spz", {.version = 3});
  } catch (const Error& error) {
    throw FileError(target.path, error.what());
  }
  if (spz.bytes.size() > kMaxSpzBytes) target.fail(kTooLargeForPage);
  for (const std::string& warning : spz.warnings) target.warn(warning);
  write_file(target.path, whole_page(page, stage_json(target.options, frame), base64(spz.bytes)));
}

}  // namespace splat
