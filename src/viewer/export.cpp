#include "viewer/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.h"
#include "base/temporary_folder.h"
#include "base/text_reader.h"
#include "formats/models/model.h"
#include "model/edit.h"
#include "viewer/embedded.h"
#include "viewer/messages.h"

namespace splat::viewer {
namespace {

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
    std::string text(embedded_files().at(names[i]));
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

Encoded encode_plain(const Splats& splats, std::string_view format, const WriteOptions& options) {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / fmt::format("splats.{}", format);
  const auto unnamed = [prefix = path.string() + ": "](std::string_view text) {
    return std::string(text.substr(text.starts_with(prefix) ? prefix.size() : 0));
  };
  try {
    std::vector<std::string> warnings = write_model(path, splats, options);
    std::ranges::transform(warnings, warnings.begin(), unnamed);
    return {read_file(path), std::move(warnings)};
  } catch (const FileError& error) {
    throw Error(unnamed(error.what()));
  }
}

Encoded encode_html(Splats splats, Staging staging) {
  Orbit& home = staging.home;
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

  Encoded spz = encode_plain(splats, "spz", {.version = 3});
  if (spz.bytes.size() > kMaxSpzBytes) {
    throw Error(
        "not written: the scene is too large for a browser; crop it, or lower its SH degree");
  }
  const auto& files = embedded_files();
  return {fmt::format(fmt::runtime(files.at("export.html")),
                      fmt::arg("icon", data_url("image/svg+xml", files.at("icon.svg"))),
                      fmt::arg("style", files.at("stage.css")), fmt::arg("modules", import_map()),
                      fmt::arg("scene", export_json(staging, scale * kNearPlane)),
                      fmt::arg("spz", base64(spz.bytes))),
          std::move(spz.warnings)};
}

}  // namespace

Encoded encode(Splats splats, std::string_view format, const Staging& staging) {
  return format == "html" ? encode_html(std::move(splats), staging)
                          : encode_plain(splats, format,
                                         {.origin = staging.origin,
                                          .over_white = staging.background == Vec3f{1, 1, 1}});
}

bool is_html(const std::filesystem::path& path) { return lower_name(path).ends_with(".html"); }

std::vector<std::string> write_html(const std::filesystem::path& path, const Splats& splats,
                                    const Staging& staging) {
  Encoded page;
  try {
    page = encode_html(splats, staging);
  } catch (const Error& error) {
    throw FileError(path, error.what());
  }
  write_file(path, page.bytes);
  for (std::string& warning : page.warnings) warning.insert(0, path.string() + ": ");
  return page.warnings;
}

}  // namespace splat::viewer
