#include "formats/meshes/mesh_file.h"

#include <fmt/compile.h>

#include "base/errors.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "formats/models/glb.h"
#include "formats/models/notes.h"
#include "formats/models/ply.h"
#include "math/srgb.h"
#include "math/turns.h"

namespace splat {
namespace {

template <class... Values>
void append_raw(std::string& bytes, const Values&... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
}

// `append(bytes, i)` is called on several threads.
template <class Append>
void write_records(FileWriter& file, size_t count, const Append& append) {
  constexpr size_t kRecordsAPiece = 16384;
  std::array<std::string, 32> pieces;
  for (size_t first = 0; first < count; first += pieces.size() * kRecordsAPiece) {
    parallel_each(pieces.size(), [&](size_t piece) {
      std::string bytes = std::move(pieces[piece]);
      bytes.clear();
      const size_t start = first + piece * kRecordsAPiece;
      for (size_t i = start; i < lesser(start + kRecordsAPiece, count); ++i) append(bytes, i);
      pieces[piece] = std::move(bytes);
    });
    for (const std::string& bytes : pieces) file.write(bytes);
  }
}

void write_ply_mesh(FileWriter& file, const Mesh& mesh, Vec3d origin) {
  file.write(fmt::format(
      "ply\nformat binary_little_endian 1.0\n{}{}property uchar red\nproperty uchar green\n"
      "property uchar blue\n{}end_header\n",
      notes_comments({.origin = origin}),
      ply_element("vertex", mesh.positions.size(), "float", {"x", "y", "z"}),
      ply_element("face", mesh.faces.size(), "list uchar int", {"vertex_indices"})));
  write_records(file, mesh.positions.size(), [&](std::string& bytes, size_t i) {
    append_raw(bytes, mesh.positions[i], mesh.colours[i]);
  });
  write_records(file, mesh.faces.size(), [&](std::string& bytes, size_t i) {
    append_raw(bytes, uint8_t{3}, mesh.faces[i]);
  });
}

std::string origin_text(Vec3d origin) {
  return origin == Vec3d{}
             ? ""
             : fmt::format("offset {:.14g} {:.14g} {:.14g}", origin.x, origin.y, origin.z);
}

void write_obj(FileWriter& file, const Mesh& mesh, const Mat3<double>& turn, Vec3d origin) {
  if (origin != Vec3d{}) file.write("# " + origin_text(turn * origin) + "\n");
  write_records(file, mesh.positions.size(), [&](std::string& text, size_t i) {
    const auto [x, y, z] = turn.as<float>() * mesh.positions[i];
    const auto [r, g, b] = (1.0F / 255) * mesh.colours[i].as<float>();
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("v {} {} {} {:.4f} {:.4f} {:.4f}\n"), x, y,
                   z, r, g, b);
  });
  write_records(file, mesh.faces.size(), [&](std::string& text, size_t i) {
    const auto [a, b, c] = mesh.faces[i];
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("f {} {} {}\n"), a + 1, b + 1, c + 1);
  });
}

void write_stl(FileWriter& file, const Mesh& mesh, const Mat3<double>& turn, Vec3d origin) {
  constexpr size_t kHeaderBytes = 80;
  std::string head = "splat " + origin_text(turn * origin);
  head.resize(kHeaderBytes, ' ');
  append_raw(head, static_cast<uint32_t>(mesh.faces.size()));
  file.write(head);
  write_records(file, mesh.faces.size(), [&](std::string& bytes, size_t i) {
    const Vec3d area = turn * mesh.area_of(mesh.faces[i]).as<double>();
    append_raw(bytes, length(area) > 0 ? normalized(area).as<float>() : Vec3f{});
    for (const uint32_t vertex : mesh.faces[i])
      append_raw(bytes, turn.as<float>() * mesh.positions[vertex]);
    append_raw(bytes, uint16_t{0});
  });
}

// The colours hold the photos' light, so the material is unlit. They are linear, which takes 16
// bits.
void write_glb_mesh(FileWriter& file, const fs::path& path, const Mesh& mesh, Vec3d origin) {
  using Colour = std::array<uint16_t, 4>;
  const Mat3<float> turn = glb::kHalfTurn.as<float>();
  const std::vector<Vec3f> positions =
      mapped(mesh.positions, [&](Vec3f point) { return turn * point; });
  const size_t count = positions.size();
  std::string views;
  size_t bytes = 0;
  for (const auto& [size, target] : {std::pair{count * sizeof(Vec3f), 34962},
                                     {count * sizeof(Vec3f), 34962},
                                     {count * sizeof(Colour), 34962},
                                     {mesh.faces.size() * sizeof(Face), 34963}}) {
    views += fmt::format(R"({}{{"buffer":0,"byteOffset":{},"byteLength":{},"target":{}}})",
                         views.empty() ? "" : ",", bytes, size, target);
    bytes += size;
  }
  const std::string head = glb::head_of(
      fmt::format(
          R"({{"asset":{{"version":"2.0","generator":"splat"{0}}},"extensionsUsed":["KHR_materials_unlit"],)"
          R"("scene":0,"scenes":[{{"nodes":[0]}}],"nodes":[{{"mesh":0}}],)"
          R"("materials":[{{"pbrMetallicRoughness":{{"metallicFactor":0}},"doubleSided":true,)"
          R"("extensions":{{"KHR_materials_unlit":{{}}}}}}],)"
          R"("meshes":[{{"primitives":[{{"attributes":{{"POSITION":0,"NORMAL":1,"COLOR_0":2}},)"
          R"("indices":3,"material":0}}]}}],"buffers":[{{"byteLength":{1}}}],"bufferViews":[{2}],)"
          R"("accessors":[{{"bufferView":0,"count":{3},{4}}},{{"bufferView":1,"count":{3},{5}}},)"
          R"({{"bufferView":2,"count":{3},{6},"normalized":true}},{{"bufferView":3,"count":{7},{8}}}]}})",
          glb::extras_of({.origin = origin}), bytes, views, count,
          glb::position_accessor(positions), glb::accessor_of("VEC3"),
          glb::accessor_of("VEC4", glb::kUint16), 3 * mesh.faces.size(),
          glb::accessor_of("SCALAR", glb::kUint32)),
      bytes);
  if (head.size() + bytes > UINT32_MAX)
    throw FileError(path, "not written: a .glb file holds 4 GiB at most; lower --faces");
  file.write(head);
  file.write_values(std::span(positions));
  const std::vector<Vec3f> normals = normals_of(mesh);
  write_records(file, count,
                [&](std::string& out, size_t i) { append_raw(out, turn * normals[i]); });
  std::array<uint16_t, 256> linear{};
  for (size_t byte = 0; byte < linear.size(); ++byte)
    linear[byte] =
        static_cast<uint16_t>(std::lround(UINT16_MAX * light_of(static_cast<double>(byte) / 255)));
  write_records(file, count, [&](std::string& out, size_t i) {
    const auto [r, g, b] = mesh.colours[i];
    append_raw(out, Colour{linear[r], linear[g], linear[b], UINT16_MAX});
  });
  file.write_values(std::span(mesh.faces));
}

}  // namespace

MeshFormat mesh_format_of(const fs::path& path) {
  constexpr std::array<std::string_view, 4> kEndings{".glb", ".obj", ".ply", ".stl"};
  const auto* found = std::ranges::find(kEndings, lower_extension(path));
  if (found == kEndings.end())
    throw usage_error("{} must end in .glb, .obj, .ply or .stl", path.string());
  return static_cast<MeshFormat>(found - kEndings.begin());
}

void write_mesh(const fs::path& path, const Mesh& mesh, const MeshNotes& notes) {
  constexpr Mat3<double> kToZUp{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
  const MeshFormat format = mesh_format_of(path);
  FileWriter file(path);
  switch (format) {
    case MeshFormat::glb:
      write_glb_mesh(file, path, mesh, notes.origin);
      break;
    case MeshFormat::obj:
      write_obj(file, mesh, notes.is_upright ? glb::kHalfTurn : scaling_by(1), notes.origin);
      break;
    case MeshFormat::ply:
      write_ply_mesh(file, mesh, notes.origin);
      break;
    case MeshFormat::stl:
      write_stl(file, mesh, notes.is_upright ? kToZUp : scaling_by(1), notes.origin);
      break;
  }
  file.commit();
}

}  // namespace splat
