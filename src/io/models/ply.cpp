#include "io/models/ply.h"

#include <fmt/format.h>

#include "io/files.h"
#include "io/models/edit.h"
#include "io/models/packing.h"

namespace splat {
namespace {

constexpr std::string_view kAntialiasedComment = "SplatRenderMode: mip";
// Normals follow the position in a file. They are written as zeros and never read.
constexpr size_t kNormalsStart = 3;
constexpr size_t kNormalsSize = 3;

std::vector<std::string> value_names(int degree, int stored_degree) {
  std::vector<std::string> names = rest_names(degree, stored_degree);
  names.insert(names.begin(), {"x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2"});
  names.insert(names.end(),
               {"opacity", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"});
  return names;
}

// Visits each value of splat `i`, in the order of value_names().
template <class SplatsType, class Visit>
void for_each_value(SplatsType& splats, size_t i, Visit visit) {
  const auto visit_all = [&](auto&... values) { (visit(values), ...); };
  const auto sh = sh_of(splats, i);
  visit_all(splats.means[i].x, splats.means[i].y, splats.means[i].z, sh[0].x, sh[0].y, sh[0].z);
  for (const auto channel : kChannels) {
    for (auto& coefficient : sh.subspan(1)) visit(coefficient.*channel);
  }
  auto& scale = splats.log_scales[i];
  auto& rotation = splats.rotations[i];
  visit_all(splats.opacity_logits[i], scale.x, scale.y, scale.z);
  visit_all(rotation.w, rotation.x, rotation.y, rotation.z);
}

ModelFile read_standard_ply(const ModelSource& source, const PlyFile& file) {
  const PlyTable& table = file.table("vertex");
  if (!table.find_column("scale_0") && !table.find_column("rot_0")) {
    source.fail("is a point cloud, not a splat model");
  }
  if (table.find_column("opacity_linear")) {
    source.fail("stores opacity_linear, which is not supported");
  }
  const int stored = stored_sh_degree(source, table);
  const std::vector<size_t> columns =
      file.columns(table, value_names(std::min(stored, kMaxShDegree), stored));
  source.check_count(table.rows());
  ModelFile model = source.blank(ModelFormat::ply, table.rows(), stored);
  for_each_index(table.rows(), [&](size_t i) {
    std::array<float, PlyTable::kMaxColumns> row;
    table.read_row(i, row.data());
    const size_t* column = columns.data();
    for_each_value(model.splats, i, [&](float& value) { value = row[*column++]; });
    // Converters from 8-bit formats write an opacity of exactly 0 or 1 like this.
    float& opacity = model.splats.opacity_logits[i];
    if (std::isinf(opacity)) opacity = logit_of(sigmoid(opacity));
  });
  return model;
}

}  // namespace

std::vector<std::string> rest_names(int degree, int stored_degree) {
  std::vector<std::string> names;
  for (int channel = 0; channel < 3; ++channel) {
    for (int k = 0; k < sh_count(degree) - 1; ++k) {
      names.push_back(fmt::format("f_rest_{}", channel * (sh_count(stored_degree) - 1) + k));
    }
  }
  return names;
}

int stored_sh_degree(const ModelSource& source, const PlyTable& table) {
  int count = 0;
  for (size_t i = 0; i < table.columns(); ++i) {
    if (table.find_column(fmt::format("f_rest_{}", i))) ++count;
  }
  for (int degree = 0; degree <= kMaxStoredShDegree; ++degree) {
    if (count == 3 * (sh_count(degree) - 1)) return degree;
  }
  source.fail(
      fmt::format("has {} f_rest properties; SH degrees 0 to 4 have 0, 9, 24, 45 or 72", count));
}

std::string ply_element(std::string_view name, size_t rows, std::string_view type,
                        const std::vector<std::string>& properties) {
  std::string text = fmt::format("element {} {}\n", name, rows);
  for (const std::string& property : properties) {
    text += fmt::format("property {} {}\n", type, property);
  }
  return text;
}

std::string ply_header(const Splats& splats, std::string_view elements) {
  return fmt::format("ply\nformat binary_little_endian 1.0\n{}{}end_header\n",
                     splats.antialiased ? fmt::format("comment {}\n", kAntialiasedComment) : "",
                     elements);
}

ModelFile read_ply(const ModelSource& source) {
  const PlyFile file(source.path, source.bytes);
  if (file.has_faces()) source.fail("is a mesh, not a splat model");
  if (file.has_comment("SplatRenderMode: 2dgs")) {
    source.fail("holds 2D Gaussians, which are not supported");
  }
  ModelFile model = file.find_table("chunk") != nullptr ? read_compressed_ply(source, file)
                                                        : read_standard_ply(source, file);
  model.splats.antialiased =
      file.has_comment(kAntialiasedComment) || file.has_comment("antialiased 1");
  return model;
}

void write_ply(ModelTarget& target, const Splats& splats) {
  std::vector<std::string> names = value_names(splats.sh_degree, splats.sh_degree);
  names.insert(names.begin() + kNormalsStart, {"nx", "ny", "nz"});
  FileWriter file(target.path);
  file.write(ply_header(splats, ply_element("vertex", splats.size(), "float", names)));
  constexpr size_t kBlockRows = 16384;
  std::vector<float> block;
  for (size_t first = 0; first < splats.size(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, splats.size() - first);
    block.resize(count * names.size());
    for_each_index(count, [&](size_t i) {
      float* row = &block[i * names.size()];
      size_t column = 0;
      for_each_value(splats, first + i, [&](float value) {
        if (column == kNormalsStart) column += kNormalsSize;
        row[column++] = value;
      });
    });
    file.write_values(std::span(block));
  }
  file.commit();
}

}  // namespace splat
