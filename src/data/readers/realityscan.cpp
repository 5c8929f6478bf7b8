#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "data/limits.h"
#include "data/readers/csv_reader.h"
#include "data/readers/exports.h"
#include "data/readers/readers.h"
#include "math/turns.h"

namespace splat {
namespace {

constexpr uint64_t kMaxCsvBytes = uint64_t{128} << 20;
constexpr std::array kPoseColumns{"x", "y", "alt", "heading", "pitch", "roll"};

struct CsvHeader {
  CsvReader rows;  // At the header's row.
  std::multimap<std::string, size_t> columns;

  [[nodiscard]] bool has(const char* name) const { return columns.contains(name); }
  // A flight log has all of these but the focal length.
  [[nodiscard]] bool has_cameras() const {
    return has("name") && has("f") &&
           std::ranges::all_of(kPoseColumns, [&](const char* name) { return has(name); });
  }
  // The "OpenCV-compliant" export, which is in pixels of a size that it does not give.
  [[nodiscard]] bool has_matrices() const { return has("name") && has("r00") && has("t1"); }
};

std::string column_name(std::string_view cell) {
  if (cell.starts_with('#')) cell.remove_prefix(1);
  std::string name = lower_case(without_spaces(cell));
  constexpr std::array<std::pair<std::string_view, const char*>, 5> kOtherNames{
      {{"z", "alt"}, {"yaw", "heading"}, {"f_35mm", "f"}, {"px_norm", "px"}, {"py_norm", "py"}}};
  for (const auto& [other, usual] : kOtherNames) {
    if (name == other) return usual;
  }
  return name;
}

// A count of cameras or a title may come first.
std::optional<CsvHeader> find_csv_header(const fs::path& path, std::string_view text) {
  constexpr int kMostRows = 20;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    CsvHeader header{{path, text, separator}};
    for (int row = 0; row < kMostRows && header.rows.next_row(); ++row) {
      header.columns.clear();
      for (const std::string& cell : header.rows.cells()) {
        header.columns.emplace(column_name(cell), header.columns.size());
      }
      if (header.has_cameras() || header.has_matrices()) return header;
    }
  }
  return std::nullopt;
}

// With no turn, a camera looks down and the top of its photo is north, which is +Y.
Mat3<double> world_from_angles(double heading, double pitch, double roll) {
  if (!std::isfinite(heading + pitch + roll)) return {{NAN, 0, 0}, {}, {}};
  return product(product(turn_about({0, 0, -1}, heading), turn_about({1, 0, 0}, pitch)),
                 product(turn_about({0, 1, 0}, roll), turn_about({1, 0, 0}, 180)));
}

// The lens is in units of the photo's longer side, from its centre, until that size is known.
void add_csv_row(Capture& capture, CsvHeader& header) {
  const auto column = [&](const char* name) {
    if (header.columns.count(name) > 1) {
      throw file_error(capture.source, "has two columns for {}", name);
    }
    return header.columns.find(name)->second;
  };
  const auto value = [&](const char* name) {
    return header.has(name) ? header.rows.number(column(name)) : 0;
  };
  const std::vector<std::string>& cells = header.rows.cells();
  if (cells.size() > header.columns.size()) {
    header.rows.fail(
        fmt::format("has {} cells, but the header has {}", cells.size(), header.columns.size()));
  }
  if (column("name") >= cells.size() || cells[column("name")].empty()) {
    header.rows.fail("the photo's name is missing");
  }
  const double focal = value("f") / 36;
  // RealityScan's t1 is OpenCV's p2.
  const Distortion distortion{value("k1"), value("k2"), value("t2"),
                              value("t1"), value("k3"), value("k4")};
  add_posed_shot(capture,
                 {.name = cells[column("name")],
                  .lens = {{1, 1}, focal, focal, value("px"), value("py"), distortion}},
                 {world_from_angles(value("heading"), value("pitch"), value("roll")),
                  {value("x"), value("y"), value("alt")}});
}

// Degrees beside metres make the cameras stand on a needle, away from the origin.
bool is_in_degrees(const std::vector<Shot>& shots) {
  const Vec3d first = shots.front().position();
  double across = 0;
  double up = 0;
  for (const Shot& shot : shots) {
    const Vec3d step = shot.position() - first;
    across = std::max(across, std::hypot(step.x, step.y));
    up = std::max(up, std::abs(step.z));
  }
  return std::abs(first.x) <= 180 && std::abs(first.y) <= 90 && across > 1e-9 && across < 0.1 &&
         up > 2 * across && std::hypot(first.x, first.y) > 100 * across;
}

void put_in_pixels(Lens& lens, ImageSize size) {
  const double side = std::max(size.width, size.height);
  lens.size = size;
  lens.fx = lens.fy = lens.fx * side;
  lens.cx = lens.cx * side + size.width / 2.0;
  lens.cy = lens.cy * side + size.height / 2.0;
}

}  // namespace

bool starts_as_realityscan(std::string_view start) {
  // A row of this many bytes cannot have too many cells.
  return find_csv_header({}, start.substr(0, 8192)).has_value();
}

Capture read_realityscan(FileFinder& finder, const fs::path& path) {
  check_file_size(path, kMaxCsvBytes);
  const std::string text = read_text(path);
  std::optional<CsvHeader> header = find_csv_header(path, text);
  if (!header || !header->has_cameras()) {
    throw FileError(path,
                    "has no header with name, x, y, alt, heading, pitch, roll and f; in "
                    "RealityScan, export the registration as Internal/External camera parameters");
  }
  Capture capture{.source = path};
  while (header->rows.next_row()) {
    const std::vector<std::string>& cells = header->rows.cells();
    if (cells.size() > 1 || !cells[0].starts_with('#')) add_csv_row(capture, *header);
  }
  find_exported_photos(finder, capture);
  if (is_in_degrees(capture.shots)) {
    throw FileError(path,
                    "gives positions as longitude and latitude; export it in a local or a "
                    "projected coordinate system");
  }
  for (Shot& shot : capture.shots) {
    if (!shot.file.empty()) put_in_pixels(shot.lens, read_photo_size(shot.file));
  }
  const Distortion& first = capture.shots.front().lens.distortion;
  if (first.k1 != 0 && first == Distortion{.k1 = first.k1}) {
    capture.warnings.push_back(
        path.string() +
        " does not name its lens model, and k1 alone is read as Brown's; if the photos were "
        "aligned with Division, export them undistorted as COLMAP");
  }
  find_nearby_cloud(capture);
  return capture;
}

}  // namespace splat
