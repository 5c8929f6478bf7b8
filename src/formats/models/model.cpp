#include "formats/models/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/files.h"
#include "base/json_reader.h"
#include "base/mapped_file.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text_reader.h"
#include "formats/models/chunk_folder.h"
#include "formats/models/formats.h"
#include "formats/models/sog.h"
#include "model/edit.h"
#include "model/measures.h"

namespace splat {
namespace {

// Models of repeated values take next to no bytes, and cannot be told from hostile files, so any
// file may expand to this much.
constexpr uint64_t kMemoryAlwaysAllowed = 1 << 30;
// As a share of a splat's size. SPZ's rounding of scales comes to about 0.02.
constexpr double kMaxScaleError = 0.05;

bool is_packed_too_well(uint64_t count, int sh_degree, uint64_t stored_bytes) {
  const size_t each = sizeof(Geometry<float>) + sh_count(sh_degree) * sizeof(Vec3f);
  return count > kMemoryAlwaysAllowed / each + kMaxSplatsPerByte * stored_bytes;
}

// The system clears each page when it is first touched, which on one thread takes longer than
// reading a PLY into it on several.
template <class T>
void resize_on_all_threads(std::vector<T>& values, size_t count) {
  constexpr size_t kPageBytes = 4096;
  constexpr size_t kPagesPerTask = 1024;
  values.reserve(count);
  auto* const bytes = reinterpret_cast<char*>(values.data());
  platform::ask_for_huge_pages(bytes, count * sizeof(T));
  parallel_each(count * sizeof(T) / kPageBytes, kPagesPerTask,
                [&](size_t page) { bytes[page * kPageBytes] = 0; });
  values.resize(count);
}

Splats zeroed_splats(size_t count, int degree) {
  Splats splats(0, degree);
  resize_on_all_threads(splats.means, count);
  resize_on_all_threads(splats.log_scales, count);
  resize_on_all_threads(splats.rotations, count);
  resize_on_all_threads(splats.opacity_logits, count);
  resize_on_all_threads(splats.sh, count * sh_count(degree));
  return splats;
}

struct Writer {
  ModelFormat format;
  std::string_view ending;
  void (*write)(ModelTarget&, const Splats&);
  bool marks_antialiasing;
  int oldest = 0, usual = 0, newest = 0;  // Versions, if there is a choice.
};

constexpr std::array kWriters{
    Writer{ModelFormat::ply, "ply", write_ply, true},
    Writer{ModelFormat::compressed_ply, "compressed.ply", write_compressed_ply, true},
    Writer{ModelFormat::splat, "splat", write_dot_splat, false},
    Writer{ModelFormat::spz, "spz", write_spz, true, 2, 3, 4},
    Writer{ModelFormat::sog, "sog", write_sog, true, 2, 2, 3},
    Writer{ModelFormat::glb, "glb", write_glb, false},
    Writer{ModelFormat::html, "html", write_html, true}};

// Other programs know these by their whole names, which stand in place of endings.
constexpr std::array kIndexWriters{
    Writer{ModelFormat::streamed_sog, sog::kIndexName, write_streamed_sog, true, 2, 2, 3},
    Writer{ModelFormat::tiles, kTilesetName, write_tiles, false}};

const Writer& writer_for(const fs::path& path, std::optional<int> version) {
  const Writer* writer = find_by(kIndexWriters, path.filename().string(), &Writer::ending);
  // The last match wins, as .compressed.ply must.
  for (const Writer& other : kWriters) {
    if (lower_name(path).ends_with(fmt::format(".{}", other.ending))) writer = &other;
  }
  if (writer == nullptr) {
    throw UsageError(path.string() + ": the name must end in " + model_endings_text());
  }
  const std::string kind = has_levels(writer->format) ? std::string(writer->ending)
                                                      : fmt::format("a .{} file", writer->ending);
  if (version && writer->newest == 0) throw usage_error("{} has no versions to choose from", kind);
  if (version && (*version < writer->oldest || *version > writer->newest)) {
    throw usage_error("{} has versions {} to {}, not {}", kind, writer->oldest, writer->newest,
                      *version);
  }
  return *writer;
}

using Reader = ModelFile (*)(const ModelSource&);

Reader reader_by_signature(std::string_view bytes) {
  const auto starts = [&](std::string_view magic) { return bytes.starts_with(magic); };
  if (starts("ply\n") || starts("ply\r") || starts("ply ")) return read_ply;
  if (starts("NGSP") || starts("\x1f\x8b\x08")) return read_spz;
  if (starts("PK\x03\x04")) return read_zipped_sog;
  return starts("glTF") ? read_glb : nullptr;
}

Reader reader_for(const ModelSource& source) {
  if (const Reader reader = reader_by_signature(source.bytes)) return reader;
  if (source.bytes.empty()) source.fail("is empty");
  const std::string extension = lower_extension(source.path);
  if (extension == ".splat") return read_dot_splat;
  if (source.path.filename() == kTilesetName) source.fail("is 3D Tiles, which are only written");
  if (extension == ".json") return read_loose_sog;
  if (extension == ".gltf") source.fail("is glTF text; only the binary form, .glb, is read");
  source.fail("is not a PLY, .splat, SPZ, SOG or .glb file");
}

}  // namespace

bool has_signature(std::string_view bytes) { return reader_by_signature(bytes) != nullptr; }

void ModelSource::fail(const std::string& cause) const { throw FileError(path, cause); }

void ModelSource::warn(ModelFile& model, const std::string& cause) const {
  const std::string warning = path.string() + ": " + cause;
  if (std::ranges::count(model.warnings, warning) == 0) model.warnings.push_back(warning);
}

void ModelSource::check_count(uint64_t count) const {
  if (count > kMaxModelSplats) {
    fail(fmt::format("claims {} splats; the limit is {}", count, kMaxModelSplats));
  }
}

void ModelSource::check_packing(uint64_t count, int sh_degree, uint64_t stored_bytes) const {
  check_count(count);
  if (is_packed_too_well(count, sh_degree, stored_bytes)) {
    fail(fmt::format("claims {} splats, too many for its {} bytes", count, stored_bytes));
  }
}

JsonReader ModelSource::parse_json(std::string_view text, size_t limit) const {
  if (text.size() > limit) fail(fmt::format("its JSON is over the limit of {} MiB", limit >> 20));
  return {path, text};
}

ModelFile ModelSource::blank(ModelFormat format, uint64_t count, int stored_degree) const {
  ModelFile model{format, zeroed_splats(count, std::min(stored_degree, kMaxShDegree))};
  if (stored_degree > kMaxShDegree) {
    warn(model,
         fmt::format("has SH degree {}; bands above {} are left out", stored_degree, kMaxShDegree));
  }
  return model;
}

void ModelTarget::fail(const std::string& cause) const {
  throw FileError(path, "not written: " + cause);
}

void ModelTarget::warn(const std::string& cause) {
  warnings.push_back(path.string() + ": " + cause);
}

void ModelTarget::check_packing(const Splats& splats, uint64_t stored_bytes) const {
  if (!is_packed_too_well(splats.size(), splats.sh_degree, stored_bytes)) return;
  fail(
      fmt::format("its {} splats are so alike that they pack into {} bytes, and such a file is "
                  "refused as damaged; use .ply or .compressed.ply",
                  splats.size(), stored_bytes));
}

void ModelTarget::check_scales(const Measures& measures, float low, float high) const {
  if (measures.scale_error(low, high) <= kMaxScaleError) return;
  const bool small = measures.scale_error(low, INFINITY) > measures.scale_error(-INFINITY, high);
  fail(
      fmt::format("in this scene's units its splats are too {} for this format, which holds sizes "
                  "from {:.2g} to {:.3g}; use .ply, .sog or .glb",
                  small ? "small" : "large", std::exp(low), std::exp(high)));
}

ModelFile read_model_file(const fs::path& path, SpzAxes spz_axes, int sh_degree) {
  std::error_code no_size;
  if (fs::file_size(path, no_size) > kMaxModelBytes && !no_size) {
    throw file_error(path, "is over the limit of {} GiB", kMaxModelBytes >> 30);
  }
  const MappedFile file(path, kMaxModelBytes);
  const ModelSource source{path, file.bytes(), spz_axes, &file, sh_degree};
  ModelFile model = reader_for(source)(source);
  set_sh_degree(model.splats, std::min(model.splats.sh_degree, sh_degree));

  const size_t count = model.splats.size();
  keep_if(model.splats, [&](size_t i) { return is_finite(model.splats, i); });
  if (model.splats.size() < count) {
    source.warn(model, fmt::format("{} of {} splats hold a NaN or an infinity and cannot be used",
                                   count - model.splats.size(), count));
  }
  return model;
}

Splats read_model(const fs::path& path, std::vector<std::string>* warnings) {
  ModelFile model = read_model_file(path);
  for (const std::string& warning : model.warnings) {
    if (warnings == nullptr) throw Error(warning);
    warnings->push_back(warning);
  }
  return std::move(model.splats);
}

std::span<const std::string_view> model_endings() {
  static constexpr auto kEndings = [] {
    std::array<std::string_view, kWriters.size()> endings;
    std::ranges::transform(kWriters, endings.begin(), &Writer::ending);
    return endings;
  }();
  return kEndings;
}

std::string model_endings_text() {
  const auto all = model_endings();
  return fmt::format(
      ".{} or .{}, or in /{}", fmt::join(all.first(all.size() - 1), ", ."), all.back(),
      fmt::join(mapped(kIndexWriters, [](const Writer& w) { return w.ending; }), " or /"));
}

ModelFormat format_to_write(const fs::path& path, std::optional<int> version) {
  return writer_for(path, version).format;
}

bool holds_notes(const fs::path& path, std::optional<int> version) {
  const ModelFormat format = format_to_write(path, version);
  return format != ModelFormat::splat && (format != ModelFormat::spz || version != 4);
}

void require_origin_fits(const fs::path& path, Vec3d origin, std::optional<int> version) {
  if (holds_notes(path, version) || origin == Vec3d{}) return;
  const ModelFormat format = format_to_write(path, version);
  throw usage_error(
      "{}: {} cannot hold the scene's survey origin, ({}, {}, {}); .ply, "
      ".compressed.ply, .sog, .glb and .spz of version 2 or 3 can",
      path.string(), format == ModelFormat::spz ? "SPZ 4" : "a .splat file", origin.x, origin.y,
      origin.z);
}

std::vector<std::string> write_model(const fs::path& path, const Splats& splats,
                                     const WriteOptions& options) {
  const Writer& writer = writer_for(path, options.version);
  require_origin_fits(path, options.origin, options.version);
  ModelTarget target{path, options};
  target.options.version = options.version.value_or(writer.usual);
  if (splats.size() == 0 && writer.format != ModelFormat::ply) target.fail("there are no splats");
  if (splats.size() > kMaxModelSplats) {
    target.fail(
        fmt::format("there are {} splats; the limit is {}", splats.size(), kMaxModelSplats));
  }
  if (0.0 * options.origin != Vec3d{}) target.fail("its origin holds a NaN or an infinity");
  parallel_each(splats.size(), [&](size_t i) {
    if (!is_finite(splats, i)) target.fail(fmt::format("splat {} holds a NaN or an infinity", i));
  });
  if (splats.antialiased && !writer.marks_antialiasing) {
    target.warn("this format has no antialiased mark, so viewers will draw it as a plain model");
  }
  (options.as_points ? write_points : writer.write)(target, splats);
  return target.warnings;
}

Encoded encode_model(const Splats& splats, std::string_view ending, const WriteOptions& options) {
  const TemporaryFolder folder;
  const fs::path path = folder / fmt::format("splats.{}", ending);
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

}  // namespace splat
