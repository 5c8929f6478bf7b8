// Each format's reader and writer. Readers may give values that are not finite. Writers are given
// only finite ones and, PLY aside, at least one splat.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/fs.h"
#include "formats/models/model.h"

namespace splat {

inline constexpr uint64_t kMaxModelBytes = uint64_t{32} << 30;
// Files may hold this degree; only the bands up to kMaxShDegree are kept.
inline constexpr int kMaxStoredShDegree = 4;

inline constexpr size_t kMaxMetaBytes = 1 << 20;
// Real models take 5 bytes a splat or more.
inline constexpr uint64_t kMaxSplatsPerByte = 4;

class JsonReader;
class MappedFile;
class Measures;
class PlyFile;

struct ModelSource {
  fs::path path;
  std::string_view bytes;
  SpzAxes spz_axes = SpzAxes::rdf;
  const MappedFile* file = nullptr;  // That holds the bytes, if one does.
  int wanted_degree = kMaxShDegree;  // A reader may leave out the bands above it.

  [[noreturn]] void fail(const std::string& cause) const;
  void warn(ModelFile& model, const std::string& cause) const;
  void check_count(uint64_t count) const;
  // Also refuses more splats than these compressed bytes may expand to.
  void check_packing(uint64_t count, int sh_degree, uint64_t stored_bytes) const;
  [[nodiscard]] JsonReader parse_json(std::string_view text, size_t limit = kMaxMetaBytes) const;
  // Zeroed splats to fill in. Call it only once the data is known to be there.
  [[nodiscard]] ModelFile blank(ModelFormat format, uint64_t count, int stored_degree) const;
};

struct ModelTarget {
  fs::path path;
  WriteOptions options;  // With the version filled in.
  std::vector<std::string> warnings;

  [[noreturn]] void fail(const std::string& cause) const;
  void warn(const std::string& cause);
  // Refuses what ModelSource::check_packing would.
  void check_packing(const Splats& splats, uint64_t stored_bytes) const;
  // Refuses a scene that would look different with its log scales clamped.
  void check_scales(const Measures& measures, float low, float high) const;
};

ModelFile read_ply(const ModelSource& source);  // Compressed or not.
ModelFile read_compressed_ply(const ModelSource& source, const PlyFile& file);
ModelFile read_dot_splat(const ModelSource& source);
ModelFile read_spz(const ModelSource& source);
ModelFile read_glb(const ModelSource& source);
ModelFile read_zipped_sog(const ModelSource& source);
ModelFile read_loose_sog(const ModelSource& source);  // The source is meta.json or lod-meta.json.
// Gives the bytes of that JSON, and of the files that it names.
using Fetch = std::function<std::string(const std::string&)>;
ModelFile read_sog(const ModelSource& source, const Fetch& fetch);
ModelFile read_streamed_sog(const ModelSource& source, const Fetch& fetch);

// Of the files beside this one, or below.
Fetch fetch_beside(const fs::path& path);
// A streamed SOG's index, and the model whose meta.json it gives this name.
JsonReader read_sog_index(const ModelSource& source, std::string_view text);
ModelFile read_sog_chunk(const ModelSource& source, const std::string& name, const Fetch& fetch);

// Whether a file that starts so is taken for one of the formats that have a header.
bool has_signature(std::string_view bytes);

void write_ply(ModelTarget& target, const Splats& splats);
void write_points(ModelTarget& target, const Splats& splats);
void write_compressed_ply(ModelTarget& target, const Splats& splats);
void write_dot_splat(ModelTarget& target, const Splats& splats);
void write_spz(ModelTarget& target, const Splats& splats);
std::string encode_spz(ModelTarget& target, const Splats& splats);  // In the splats' own axes.
void write_glb(ModelTarget& target, const Splats& splats);
void write_sog(ModelTarget& target, const Splats& splats);
void write_streamed_sog(ModelTarget& target, const Splats& splats);
void write_tiles(ModelTarget& target, const Splats& splats);
void write_html(ModelTarget& target, const Splats& splats);

}  // namespace splat
