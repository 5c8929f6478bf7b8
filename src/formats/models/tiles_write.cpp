// Writes 3D Tiles 1.1: a tile for each piece of a DetailTree, as binary glTF around an SPZ file.
// A tile's axes are east, north and up.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "camera/earth.h"
#include "formats/models/chunk_folder.h"
#include "formats/models/formats.h"
#include "formats/models/glb.h"
#include "formats/models/spz_packing.h"
#include "math/median.h"
#include "math/turns.h"
#include "model/detail_tree.h"
#include "model/edit.h"

namespace splat {
namespace {

constexpr const char* kSpzExtension = "KHR_gaussian_splatting_compression_spz_2";
constexpr Mat3<double> kTileFromModel{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
// Viewers refine a tile whose error covers 16 pixels, and splats should stray by half of one.
constexpr double kErrorPerStray = 32;

std::string tile_name(int level, size_t index) { return fmt::format("{}_{}.glb", level, index); }

std::string numbers_of(Vec3d v) { return fmt::format("{},{},{}", v.x, v.y, v.z); }

// By columns: where the three axes and 0,0,0 go.
std::string matrix_of(const Mat3<double>& axes, Vec3d origin) {
  return fmt::format("[{},0,{},0,{},0,{},1]", numbers_of(axes.x), numbers_of(axes.y),
                     numbers_of(axes.z), numbers_of(origin));
}

std::string extension_lists() {
  return fmt::format(R"("extensionsUsed":["{0}","{1}"],"extensionsRequired":["{0}","{1}"])",
                     glb::kExtension, kSpzExtension);
}

// The accessors have no data of their own. SPZ's opacity and constant SH become COLOR_0.
std::string tile_gltf(const Splats& splats, const std::string& matrix, size_t spz_bytes) {
  std::vector<std::string> names;
  std::vector<std::string> accessors;
  const auto add = [&](const std::string& name, const std::string& accessor) {
    names.push_back(fmt::format(R"("{}":{})", name, names.size()));
    accessors.push_back(fmt::format(R"({{"count":{},{}}})", splats.size(), accessor));
  };
  add("POSITION", glb::position_accessor(splats.means));
  add("COLOR_0", glb::colour_accessor());
  add(glb::attribute("ROTATION"), glb::accessor_of("VEC4"));
  add(glb::attribute("SCALE"), glb::accessor_of("VEC3"));
  for (int k = 1; k < sh_count(splats.sh_degree); ++k)
    add(glb::sh_attribute(k), glb::accessor_of("VEC3"));
  return fmt::format(
      R"({{"asset":{{"version":"2.0",{0}}},{1},"scene":0,"scenes":[{{"nodes":[0]}}],)"
      R"("nodes":[{{"mesh":0,"matrix":{2}}}],"meshes":[{{"primitives":[{{"mode":0,)"
      R"("attributes":{{{3}}},"extensions":{{"{4}":{{"kernel":"ellipse","colorSpace":"{5}",)"
      R"("extensions":{{"{6}":{{"bufferView":0}}}}}}}}}}]}}],"buffers":[{{"byteLength":{7}}}],)"
      R"("bufferViews":[{{"buffer":0,"byteLength":{7}}}],"accessors":[{8}]}})",
      kOwnGenerator, extension_lists(), matrix, fmt::join(names, ","), glb::kExtension,
      glb::kColourSpace, kSpzExtension, spz_bytes, fmt::join(accessors, ","));
}

// In metres: one, unless SPZ would then have to shrink the largest splat.
double unit_for(const Splats& splats) {
  float most = SpzLayout::kMostLogScale;
  for (const Vec3f& log_scale : splats.log_scales) most = greater(most, largest(log_scale));
  return scale_of(most - SpzLayout::kMostLogScale);
}

class Tileset {
 public:
  explicit Tileset(const DetailTree& tree) {
    for (int level = 0; level < tree.levels(); ++level) tiles_.emplace_back(tree.pieces_in(level));
  }

  // From any thread, after the piece's children. Gives the tile's file.
  std::string add(const Piece& piece, const fs::path& path) {
    Tile& tile = tiles_[piece.level][piece.index];
    Bounds own;
    for (const Piece::Run& run : piece.runs) own.include(run.bounds);
    for (const Vec3f& corner : {own.low, own.high})
      tile.bounds.include((kTileFromModel * corner.as<double>()).as<float>());
    const Vec3d centre = tile.bounds.at({0.5, 0.5, 0.5});
    tile.error = kErrorPerStray * median_of(piece.runs, &Piece::Run::error);
    for (size_t side = 0; piece.level > 0 && side < 2; ++side) {
      const Tile& child = tiles_[piece.level - 1][2 * piece.index + side];
      tile.bounds.include(child.bounds);
      tile.error = greater(tile.error, child.error);
    }

    // Viewers turn glTF's +Y up to +Z, and not all turn the SH. So the node undoes that turn.
    Splats splats = piece.splats;
    const double unit = unit_for(splats);
    transform(splats, product(scaling_by(1 / unit), kTileFromModel), -1 / unit * centre);
    ModelTarget target{path, {.version = 2}};
    std::string spz = encode_spz(target, splats);
    tile.warnings = std::move(target.warnings);
    const std::string matrix =
        matrix_of({{unit, 0, 0}, {0, 0, -unit}, {0, unit, 0}}, {centre.x, centre.z, -centre.y});
    const std::string gltf = tile_gltf(splats, matrix, spz.size());
    spz.resize(4 * divide_up<size_t>(spz.size(), 4));
    return glb::head_of(gltf, spz.size()) + spz;
  }

  // One stands for all.
  [[nodiscard]] std::vector<std::string> warnings() const {
    const auto warned =
        std::ranges::find(tiles_[0], false, [](const Tile& tile) { return tile.warnings.empty(); });
    return warned == tiles_[0].end() ? std::vector<std::string>() : warned->warnings;
  }

  [[nodiscard]] std::string text(const std::string& folder, const Fix& origin) const {
    const Tile& root = tiles_.back()[0];
    return fmt::format(
        R"({{"asset":{{"version":"1.1","extras":{{{}}}}},"extensionsUsed":["3DTILES_content_gltf"],)"
        R"("extensions":{{"3DTILES_content_gltf":{{{}}}}},"geometricError":{},)"
        R"("root":{{"transform":{},"refine":"REPLACE",{}}}}})",
        kOwnGenerator, extension_lists(), greater(length(root.bounds.size()), 2 * root.error),
        matrix_of(earth::local_axes(origin), earth::centred(origin)),
        members_of(folder, static_cast<int>(tiles_.size()) - 1, 0));
  }

 private:
  struct Tile {
    Bounds bounds;  // Around those of its children too.
    double error = 0;
    std::vector<std::string> warnings;
  };

  [[nodiscard]] std::string members_of(const std::string& folder, int level, size_t index) const {
    const Tile& tile = tiles_[level][index];
    const Vec3d half = 0.5 * tile.bounds.size();
    std::string own = fmt::format(
        R"("boundingVolume":{{"box":[{},{},0,0,0,{},0,0,0,{}]}},"geometricError":{:.4g},)"
        R"("content":{{"uri":"{}/{}"}})",
        numbers_of(tile.bounds.at({0.5, 0.5, 0.5})), half.x, half.y, half.z, tile.error, folder,
        tile_name(level, index));
    if (level == 0) return own;
    return fmt::format(R"({},"children":[{{{}}},{{{}}}])", own,
                       members_of(folder, level - 1, 2 * index),
                       members_of(folder, level - 1, 2 * index + 1));
  }

  std::vector<std::vector<Tile>> tiles_;  // By level.
};

}  // namespace

void write_tiles(ModelTarget& target, const Splats& splats) {
  const std::optional<Fix>& origin = target.options.gps_origin;
  if (!origin) target.fail("3D Tiles need a place on Earth; convert a run that was placed by GPS");
  if (!origin->altitude) target.warn("the GPS gave no altitude, so the ground is at height 0");
  // A globe has a sky of its own.
  std::vector<uint32_t> ground = part_of(splats, target.options.sky, false);
  if (ground.empty()) target.fail("there are no splats but the sky");

  ChunkFolder folder(target.path);
  const DetailTree tree(splats, std::move(ground),
                        target.options.piece_splats.value_or(kPieceSplats));
  Tileset tileset(tree);
  tree.make_pieces([&](const Piece& piece) {
    folder.add(tile_name(piece.level, piece.index), tileset.add(piece, target.path));
  });
  std::ranges::move(tileset.warnings(), std::back_inserter(target.warnings));
  folder.commit([&](const std::string& name) { return tileset.text(name, *origin); });
}

}  // namespace splat
