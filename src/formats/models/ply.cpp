#include "formats/models/ply.h"

#include <fmt/format.h>

#include <fstream>

#include "base/files.h"
#include "base/mapped_file.h"
#include "base/parallel.h"
#include "formats/models/notes.h"
#include "formats/models/ply_parts.h"
#include "model/edit.h"
#include "model/packing.h"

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

std::vector<std::string> written_names(int degree) {
  std::vector<std::string> names = value_names(degree, degree);
  names.insert(names.begin() + kNormalsStart, {"nx", "ny", "nz"});
  return names;
}

// Visits each value of splat `i` with its place in a row of written_names().
template <class SplatsType, class Visit>
void pair_with_row(SplatsType& splats, size_t i, float* row, Visit visit) {
  size_t column = 0;
  for_each_value(splats, i, [&](auto& value) {
    if (column == kNormalsStart) column += kNormalsSize;
    visit(value, row[column++]);
  });
}

// What other programs store in place of the standard properties.
struct Dialect {
  bool plain_colours, linear_opacity, flat, round;

  explicit Dialect(const PlyTable& table)
      : plain_colours(!table.find_column("f_dc_0") && table.find_column("red")),
        linear_opacity(table.find_column("opacity_linear")),
        flat(table.find_column("scale_1") && !table.find_column("scale_2")),
        round(!table.find_column("scale_1") && !table.find_column("scale_2")) {}

  [[nodiscard]] std::string name_for(const std::string& standard) const {
    if (plain_colours && standard.starts_with("f_dc_")) {
      return std::array{"red", "green", "blue"}[standard.back() - '0'];
    }
    if (linear_opacity && standard == "opacity") return "opacity_linear";
    if ((round && standard == "scale_1") || ((round || flat) && standard == "scale_2")) {
      return "scale_0";
    }
    return standard;
  }
};

// Turns colours that were read into the constant SH. Floats may hold fractions or bytes.
void take_as_colours(Splats& splats, std::optional<double> top) {
  constexpr double kBrightestFraction = 8;
  double brightest = 0;
  for (size_t i = 0; i < splats.size(); ++i) {
    const float value = largest(sh_of(splats, i)[0]);
    if (std::isfinite(value)) brightest = greater<double>(brightest, value);
  }
  const double white = top == UINT16_MAX ? *top : top || brightest > kBrightestFraction ? 255 : 1;
  parallel_each(splats.size(), [&](size_t i) {
    Vec3f& dc = sh_of(splats, i)[0];
    dc = each_of(dc, [&](float value) { return dc_of(value / white); });
  });
}

// In parallel. Rows that have been read leave memory, which so never holds both file and model.
template <class Visit>
void for_each_row(const ModelSource& source, const PlyTable& table, const Visit& visit) {
  constexpr size_t kRowsAtOnce = 32768;
  parallel_each(divide_up(table.rows(), kRowsAtOnce), [&](size_t block) {
    const size_t first = block * kRowsAtOnce;
    const size_t count = std::min(kRowsAtOnce, table.rows() - first);
    for (size_t i = first; i < first + count; ++i) visit(i);
    if (source.file != nullptr) source.file->release(table.bytes_of_rows(first, count));
  });
}

// Reads the positions again, less an origin, if floats would round them badly.
void recentre(const ModelSource& source, const PlyTable& table, std::span<const size_t> columns,
              ModelFile& model) {
  const auto position = [&](size_t i) {
    std::array<double, PlyTable::kMaxColumns> row;
    table.read_row(i, row.data());
    return Vec3d{row[columns[0]], row[columns[1]], row[columns[2]]};
  };
  model.origin = origin_near(spread_of(table.rows(), position));
  if (model.origin == Vec3d{}) return;
  for_each_row(source, table,
               [&](size_t i) { model.splats.means[i] = (position(i) - model.origin).as<float>(); });
}

ModelFile read_standard_ply(const ModelSource& source, const PlyFile& file) {
  const PlyTable& table = file.table("vertex");
  if (!table.find_column("scale_0") && !table.find_column("rot_0")) {
    source.fail("is a point cloud, not a splat model");
  }
  const Dialect dialect(table);
  const int stored = stored_sh_degree(source, table);
  std::vector<std::string> names = value_names(std::min(stored, source.wanted_degree), stored);
  for (std::string& name : names) name = dialect.name_for(name);
  const std::vector<size_t> columns = file.columns(table, names);
  source.check_count(table.rows());
  ModelFile model = source.blank(
      ModelFormat::ply, table.rows(),
      source.wanted_degree < kMaxShDegree ? std::min(stored, source.wanted_degree) : stored);
  Splats& splats = model.splats;
  for_each_row(source, table, [&](size_t i) {
    std::array<float, PlyTable::kMaxColumns> row;
    table.read_row(i, row.data());
    const size_t* column = columns.data();
    for_each_value(splats, i, [&](float& value) { value = row[*column++]; });
    // Converters write an opacity of exactly 0 or 1, and a scale of 0, like this.
    float& opacity = splats.opacity_logits[i];
    if (std::isinf(opacity) && !dialect.linear_opacity) opacity = logit_of(sigmoid(opacity));
    splats.log_scales[i] = each_of(splats.log_scales[i], [](float value) {
      return value == -INFINITY ? log_scale_of(0) : value;
    });
  });
  if (dialect.linear_opacity) {
    if (std::ranges::any_of(splats.opacity_logits, [](float value) { return value > 1; })) {
      source.warn(model, "opacities above 1 are cut to 1");
    }
    for (float& opacity : splats.opacity_logits) opacity = logit_of(opacity);
  }
  if (dialect.plain_colours) take_as_colours(splats, table.top_of(*table.find_column("red")));
  if (dialect.flat) flatten(splats);
  if (table.is_wide(columns[0]) || table.is_wide(columns[1]))
    recentre(source, table, columns, model);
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

std::string ply_header(const Splats& splats, const WriteOptions& options,
                       std::string_view elements) {
  return fmt::format("ply\nformat binary_little_endian 1.0\n{}{}{}end_header\n",
                     splats.antialiased ? fmt::format("comment {}\n", kAntialiasedComment) : "",
                     notes_comments(options), elements);
}

ModelFile read_ply(const ModelSource& source) {
  const PlyFile file(source.path, source.bytes);
  if (file.has_faces()) source.fail("is a mesh, not a splat model");
  ModelFile model = file.find_table("chunk") != nullptr ? read_compressed_ply(source, file)
                                                        : read_standard_ply(source, file);
  model.splats.antialiased =
      file.has_comment(kAntialiasedComment) || file.has_comment("antialiased 1");
  if (file.has_comment("SplatRenderMode: 2dgs")) flatten(model.splats);
  read_notes_comments(source, file.comments(), model);
  return model;
}

PlyInParts::PlyInParts(const fs::path& path, size_t count, const Splats& like,
                       const WriteOptions& options)
    : path_(path), file_(path), sh_degree_(like.sh_degree), antialiased_(like.antialiased) {
  const std::string header =
      ply_header(like, options, ply_element("vertex", count, "float", written_names(sh_degree_)));
  header_bytes_ = header.size();
  file_.write(header);
}

void PlyInParts::append(const Splats& splats) {
  constexpr size_t kBlockRows = 16384;
  const size_t width = written_names(sh_degree_).size();
  std::vector<float> block;
  for (size_t first = 0; first < splats.size(); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, splats.size() - first);
    block.resize(count * width);
    parallel_each(count, [&](size_t i) {
      pair_with_row(splats, first + i, &block[i * width],
                    [](float value, float& stored) { stored = value; });
    });
    file_.write_values(std::span(block));
  }
}

Splats PlyInParts::read(std::span<const Rows> runs) const {
  const size_t width = written_names(sh_degree_).size();
  std::vector<size_t> starts{0};
  for (const Rows& run : runs) starts.push_back(starts.back() + run.count);
  Splats splats(starts.back(), sh_degree_);
  splats.antialiased = antialiased_;
  parallel_each(runs.size(), [&](size_t k) {
    std::vector<float> block(runs[k].count * width);
    std::ifstream file(path_, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(header_bytes_ + runs[k].first * width * sizeof(float)));
    file.read(reinterpret_cast<char*>(block.data()),
              static_cast<std::streamsize>(block.size() * sizeof(float)));
    if (!file) throw FileError(path_, "cannot be read back");
    for (size_t i = 0; i < runs[k].count; ++i) {
      pair_with_row(splats, starts[k] + i, &block[i * width],
                    [](float& value, float stored) { value = stored; });
    }
  });
  return splats;
}

void write_ply(ModelTarget& target, const Splats& splats) {
  PlyInParts file(target.path, splats.size(), splats, target.options);
  file.append(splats);
  file.commit();
}

}  // namespace splat
