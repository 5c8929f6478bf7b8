// Splat files: PLY, compressed PLY, .splat, SPZ, SOG, glTF and, only to write, a web page and
// 3D Tiles. In memory, a model is always in the frame that its PLY would have.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fs.h"
#include "camera/fix.h"
#include "formats/html/page.h"
#include "model/sky.h"
#include "model/splats.h"

namespace splat {

inline constexpr uint64_t kMaxModelSplats = 100'000'000;  // In a file, read or written.

enum class ModelFormat : uint8_t {
  ply,
  compressed_ply,
  splat,
  spz,
  sog,
  glb,
  html,
  streamed_sog,
  tiles
};

// SPZ is specified as right-up-back, but most tools store a PLY's right-down-forward numbers.
enum class SpzAxes : uint8_t { rdf, rub };

struct ModelFile {
  ModelFormat format = ModelFormat::ply;
  Splats splats;
  std::vector<std::string> warnings;  // What could not be kept. Each names the file.
  Vec3d origin{};           // Added to the positions, it gives the coordinates of a survey.
  bool over_white = false;  // The background that it was trained with.
  SkyMark sky{};
  // Of 0,0,0, from where +X is east, -Y up and +Z north, in metres.
  std::optional<Fix> gps_origin{};
};

// Tells the format from the content. Splats that hold a NaN or an infinity are dropped. `spz_axes`
// is for an SPZ file that does not state its own. Bands above `sh_degree` are left out.
ModelFile read_model_file(const fs::path& path, SpzAxes spz_axes = SpzAxes::rdf,
                          int sh_degree = kMaxShDegree);

// The splats alone, without their origin. With nowhere to report it, a warning is an error.
Splats read_model(const fs::path& path, std::vector<std::string>* warnings = nullptr);

struct WriteOptions {
  std::optional<int> version;  // Of SPZ or SOG. The default is the one that most viewers read.
  SpzAxes spz_axes = SpzAxes::rdf;
  Vec3d origin{};  // As in ModelFile.
  bool over_white = false;
  SkyMark sky{};
  std::optional<Fix> gps_origin{};
  bool as_points = false;  // A PLY then holds only the centres and their colours.
  Page page{};
  std::optional<size_t> piece_splats{};  // The most in one file of a model with levels of detail.
};

// Of the formats that can be written, without their dots. "ply" is first.
std::span<const std::string_view> model_endings();
// The same and the names of indexes, as they stand in a sentence.
std::string model_endings_text();

// The format that the name ends in. Throws UsageError if there is none, or it lacks `version`.
ModelFormat format_to_write(const fs::path& path, std::optional<int> version = {});

// Whether that format is an index, beside a folder of chunks that hold levels of detail.
inline bool has_levels(ModelFormat format) {
  return format == ModelFormat::streamed_sog || format == ModelFormat::tiles;
}

// Throws UsageError, as write_model would, if that format cannot hold the origin.
void require_origin_fits(const fs::path& path, Vec3d origin, std::optional<int> version = {});

// Whether that format has a place for either origin.
bool holds_notes(const fs::path& path, std::optional<int> version);

// Gives warnings about what the format cannot hold. Nothing is written if a value is not finite,
// if the format would spoil the scene, or if the file could not be read back.
std::vector<std::string> write_model(const fs::path& path, const Splats& splats,
                                     const WriteOptions& options = {});

struct Encoded {
  std::string bytes;
  std::vector<std::string> warnings;  // Neither these nor errors name a file.
};

// As write_model, but in memory.
Encoded encode_model(const Splats& splats, std::string_view ending, const WriteOptions& options);

}  // namespace splat
