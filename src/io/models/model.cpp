#include "io/models/model.h"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "io/files.h"
#include "io/models/ply_table.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;
using Range = tbb::blocked_range<size_t>;

constexpr int kHighestDegree = 3;
// Normals follow the position in a file. They are written as zeros and never read.
constexpr size_t kNormalsStart = 3;
constexpr size_t kNormalsSize = 3;

int rest_count(int degree) { return 3 * (sh_count(degree) - 1); }

std::vector<std::string> value_names(int degree) {
  std::vector<std::string> names{"x", "y", "z"};
  const auto add = [&](const char* stem, int count) {
    for (int i = 0; i < count; ++i) names.push_back(fmt::format("{}_{}", stem, i));
  };
  add("f_dc", 3);
  add("f_rest", rest_count(degree));
  names.emplace_back("opacity");
  add("scale", 3);
  add("rot", 4);
  return names;
}

// Visits each value of splat `i`, in the order of value_names().
template <class SplatsType, class Visit>
void for_each_value(SplatsType& splats, size_t i, Visit visit) {
  const auto visit_all = [&](auto&... values) { (visit(values), ...); };
  const int count = sh_count(splats.sh_degree);
  auto* sh = &splats.sh[i * count];
  visit_all(splats.means[i].x, splats.means[i].y, splats.means[i].z, sh->x, sh->y, sh->z);
  for (const auto channel : {&Vec3f::x, &Vec3f::y, &Vec3f::z}) {
    for (int k = 1; k < count; ++k) visit(sh[k].*channel);
  }
  auto& scale = splats.log_scales[i];
  auto& rotation = splats.rotations[i];
  visit_all(splats.opacity_logits[i], scale.x, scale.y, scale.z);
  visit_all(rotation.w, rotation.x, rotation.y, rotation.z);
}

void check_holds_splats(const fs::path& path, const PlyTable& table) {
  if (table.has_faces()) throw FileError(path, "is a mesh, not a splat model");
  if (!table.find_column("scale_0") && !table.find_column("rot_0")) {
    throw FileError(path, "is a point cloud, not a splat model");
  }
  if (table.find_column("opacity_linear")) {
    throw FileError(path, "stores opacity_linear, which is not supported");
  }
}

int sh_degree_of(const fs::path& path, const PlyTable& table) {
  int count = 0;
  for (size_t i = 0; i < table.columns(); ++i) {
    if (table.find_column(fmt::format("f_rest_{}", i))) ++count;
  }
  for (int degree = 0; degree <= kHighestDegree; ++degree) {
    if (count == rest_count(degree)) return degree;
  }
  throw FileError(
      path, fmt::format("has {} f_rest properties; SH degrees 0 to 3 have 0, 9, 24 or 45", count));
}

std::vector<size_t> value_columns(const fs::path& path, const PlyTable& table, int degree) {
  std::vector<size_t> columns;
  for (const std::string& name : value_names(degree)) {
    const std::optional<size_t> column = table.find_column(name);
    if (!column) throw FileError(path, fmt::format("lacks the property '{}'", name));
    columns.push_back(*column);
  }
  return columns;
}

// Splat i comes from row row_of(i). `finite` gets one flag for each splat.
template <class RowOf>
Splats read_rows(const fs::path& path, const PlyTable& table, std::span<char> finite,
                 RowOf row_of) {
  const int degree = sh_degree_of(path, table);
  const std::vector<size_t> columns = value_columns(path, table, degree);
  Splats splats(finite.size(), degree);
  tbb::parallel_for(Range(0, splats.size()), [&](const Range& range) {
    std::vector<float> row(table.columns());
    for (size_t i = range.begin(); i < range.end(); ++i) {
      table.read_row(row_of(i), row.data());
      const size_t* column = columns.data();
      bool all_finite = true;
      for_each_value(splats, i, [&](float& value) {
        value = row[*column++];
        all_finite &= std::isfinite(value);
      });
      finite[i] = static_cast<char>(all_finite);
    }
  });
  return splats;
}

bool marks_other_render(const std::string& comment) {
  return comment == "SplatRenderMode: mip" || comment == "antialiased 1";
}

}  // namespace

Splats read_model(const fs::path& path, std::vector<std::string>* warnings) {
  const PlyTable table(path);
  check_holds_splats(path, table);
  if (warnings != nullptr && std::ranges::any_of(table.comments(), marks_other_render)) {
    warnings->push_back(path.string() + ": is marked antialiased, but gets the standard render");
  }

  std::vector<char> finite(table.rows());
  Splats splats = read_rows(path, table, finite, [](size_t i) { return i; });
  const auto dropped = std::ranges::count(finite, 0);
  if (dropped == 0) return splats;

  const std::string fault =
      fmt::format("{} of {} splats hold a NaN or an infinity", dropped, table.rows());
  if (warnings == nullptr) throw FileError(path, fault);
  warnings->push_back(fmt::format("{}: {} and were dropped", path.string(), fault));
  std::vector<size_t> kept;
  for (size_t row = 0; row < finite.size(); ++row) {
    if (finite[row] != 0) kept.push_back(row);
  }
  finite.resize(kept.size());
  return read_rows(path, table, finite, [&](size_t i) { return kept[i]; });
}

void write_model(const fs::path& path, const Splats& splats) {
  std::vector<std::string> names = value_names(splats.sh_degree);
  names.insert(names.begin() + kNormalsStart, {"nx", "ny", "nz"});
  std::string header =
      fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", splats.size());
  for (const std::string& name : names) header += fmt::format("property float {}\n", name);

  FileWriter file(path);
  file.write(header + "end_header\n");
  constexpr size_t kBlockRows = 16384;
  std::vector<float> block;
  for (size_t first = 0; first < splats.size(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, splats.size() - first);
    block.resize(count * names.size());
    tbb::parallel_for(size_t{0}, count, [&](size_t i) {
      float* row = &block[i * names.size()];
      size_t column = 0;
      for_each_value(splats, first + i, [&](float value) {
        if (column == kNormalsStart) column += kNormalsSize;
        if (!std::isfinite(value)) {
          throw FileError(path, fmt::format("not written: {} of splat {} is {}", names[column],
                                            first + i, value));
        }
        row[column++] = value;
      });
    });
    file.write_values(std::span(block));
  }
  file.commit();
}

}  // namespace splat
