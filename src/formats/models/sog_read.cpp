#include <fmt/format.h>

#include "base/files.h"
#include "base/json_reader.h"
#include "base/parallel.h"
#include "base/text_reader.h"
#include "formats/images/codecs.h"
#include "formats/models/compression.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "formats/models/sog.h"
#include "model/edit.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr int kMaxPaletteEntries = 1 << 18;
// An image may have twice the pixels that it needs, and these.
constexpr size_t kSparePixels = 1 << 20;

// An image that is fetched and measured but not yet decoded.
class Sheet {
 public:
  Sheet(const ModelSource& source, const Fetch& fetch, const JsonReader& section, size_t index)
      : path_(source.path) {
    const JsonReader files = section.member("files");
    const std::vector<JsonReader> names = files.items();
    if (index >= names.size()) files.fail("names too few images");
    name_ = names[index].text();
    bytes_ = fetch(name_);
    try {
      size_ = webp_size(bytes_);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  void check_holds(size_t pixels) const {
    if (area() < pixels || area() > 2 * pixels + kSparePixels) {
      fail(fmt::format("{}×{} is the wrong size for {} values", size_.width, size_.height, pixels));
    }
  }

  [[nodiscard]] size_t stored_bytes() const { return bytes_.size(); }
  [[nodiscard]] size_t area() const { return static_cast<size_t>(size_.width) * size_.height; }
  [[nodiscard]] int width() const { return size_.width; }

  [[nodiscard]] std::vector<Rgba8> decode() const {
    try {
      return decode_webp(bytes_).pixels;
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw FileError(path_, excerpt(name_) + ": " + cause);
  }

 private:
  fs::path path_;
  std::string name_, bytes_;
  ImageSize size_;
};

// What each byte of an image's channels stands for.
class Levels {
 public:
  // One codebook for all, where writers leave null in the entries that no pixel uses.
  static Levels listed(const JsonReader& section) {
    const JsonReader codebook = section.member("codebook");
    const std::vector<JsonReader> items = codebook.items();
    if (items.size() > sog::kCodebookSize) codebook.fail("has over 256 entries");
    Table table;
    table.fill(std::numeric_limits<float>::quiet_NaN());
    for (size_t i = 0; i < items.size(); ++i) {
      if (!items[i].is_null()) table[i] = static_cast<float>(items[i].number());
    }
    Levels levels;
    levels.tables_.fill(table);
    return levels;
  }

  // Version 1 has a range for each of so many channels or, with 0, one for all.
  static Levels ranged(const JsonReader& section, size_t channels) {
    const auto ends = [&](const char* key) {
      const JsonReader json = section.member(key);
      return channels == 0 ? std::vector(3, json.number()) : json.numbers(channels);
    };
    const std::vector<double> low = ends("mins");
    const std::vector<double> high = ends("maxs");
    Levels levels;
    for (size_t k = 0; k < low.size(); ++k) {
      for (uint32_t byte = 0; byte < sog::kCodebookSize; ++byte) {
        levels.tables_[k][byte] =
            static_cast<float>(std::lerp(low[k], high[k], from_unorm(byte, 8)));
      }
    }
    return levels;
  }

  Vec3f operator[](Rgba8 pixel) const {
    return {tables_[0][pixel.r], tables_[1][pixel.g], tables_[2][pixel.b]};
  }
  [[nodiscard]] float alpha(Rgba8 pixel) const { return tables_[3][pixel.a]; }

 private:
  using Table = std::array<float, sog::kCodebookSize>;
  std::array<Table, 4> tables_{};
};

Vec3f vector_of(const JsonReader& json) {
  const std::vector<double> v = json.numbers(3);
  return Vec3d{v[0], v[1], v[2]}.as<float>();
}

int version_of(const ModelSource& source, const JsonReader& meta) {
  const std::optional<JsonReader> stated = meta.find("version");
  if (!stated && !meta.find("means")) source.fail("is not a SOG model");
  const double version = stated ? stated->number() : 1;
  if (version != 1 && version != 2 && version != 3) {
    source.fail(fmt::format("is SOG version {}; versions 1 to 3 are read", version));
  }
  return static_cast<int>(version);
}

std::string kind_of(const JsonReader& meta) {
  const std::optional<JsonReader> kind = meta.find("model");
  std::string name = kind ? kind->text() : "default";
  if (name != "default" && name != "antialiased" && name != "2dgs") {
    kind->fail("is " + excerpt(name) + ", which is not supported");
  }
  return name;
}

size_t count_of(const JsonReader& meta, int version) {
  if (version > 1) return meta.member("count").whole_number(0, kMaxModelSplats);
  const std::optional<JsonReader> encoding = meta.member("quats").find("encoding");
  if (encoding && encoding->text() != "quaternion_packed") encoding->fail("is not supported");
  const JsonReader shape = meta.member("means").member("shape");
  const std::vector<JsonReader> sides = shape.items();
  if (sides.empty()) shape.fail("is empty");
  return sides[0].whole_number(0, kMaxModelSplats);
}

struct PaletteShape {
  int degree = 0;
  size_t entries = 0;
};

// Early writers state neither, and the image's size gives both.
PaletteShape palette_shape(const JsonReader& section, const Sheet& centroids) {
  const auto width_at = [](int degree) { return sog::kEntriesPerRow * (sh_count(degree) - 1); };
  int degree = 1;
  while (degree < kMaxStoredShDegree && width_at(degree) < centroids.width()) ++degree;
  if (const auto bands = section.find("bands")) degree = bands->whole_number(1, kMaxStoredShDegree);
  if (centroids.width() != width_at(degree)) {
    centroids.fail(fmt::format("has the wrong width for SH degree {}", degree));
  }
  const size_t entry_size = sh_count(degree) - 1;
  size_t entries = std::min<size_t>(centroids.area() / entry_size, kMaxPaletteEntries);
  if (const auto count = section.find("count"))
    entries = count->whole_number(1, kMaxPaletteEntries);
  centroids.check_holds(entries * entry_size);
  return {degree, entries};
}

// Whether it leads straight down from a folder.
bool is_plain_path(const std::string& name) {
  const std::string parts = "/" + name + "/";
  return std::ranges::none_of(std::array{"//", "/./", "/../"}, [&](const char* part) {
    return parts.find(part) != std::string::npos;
  });
}

enum SheetIndex : uint8_t { kLow, kHigh, kRotations, kScales, kColours, kCentroids, kLabels };

}  // namespace

ModelFile read_sog(const ModelSource& source, const Fetch& fetch) {
  const JsonReader meta = source.parse_json(fetch(sog::kMetaName));
  const int version = version_of(source, meta);
  const std::string kind = kind_of(meta);
  const size_t count = count_of(meta, version);
  const JsonReader means = meta.member("means");
  const Bounds bounds{vector_of(means.member("mins")), vector_of(means.member("maxs"))};
  const auto levels_of = [&](const JsonReader& section, size_t channels) {
    return version == 1 ? Levels::ranged(section, channels) : Levels::listed(section);
  };
  const Levels scales = levels_of(meta.member("scales"), 3);
  const Levels colours = levels_of(meta.member("sh0"), 4);

  std::vector<Sheet> sheets;
  sheets.emplace_back(source, fetch, means, 0).check_holds(count);
  sheets.emplace_back(source, fetch, means, 1).check_holds(count);
  for (const char* key : {"quats", "scales", "sh0"}) {
    sheets.emplace_back(source, fetch, meta.member(key), 0).check_holds(count);
  }
  PaletteShape palette;
  std::optional<Levels> rest;
  if (const std::optional<JsonReader> higher = meta.find("shN")) {
    rest = levels_of(*higher, 0);
    palette = palette_shape(*higher, sheets.emplace_back(source, fetch, *higher, 0));
    sheets.emplace_back(source, fetch, *higher, 1).check_holds(count);
  }
  const int entry_size = sh_count(palette.degree) - 1;
  size_t stored_bytes = 0;
  for (const Sheet& sheet : sheets) stored_bytes += sheet.stored_bytes();
  source.check_packing(count, std::min(palette.degree, kMaxShDegree), stored_bytes);
  std::vector<std::vector<Rgba8>> pixels(sheets.size());
  parallel_each(sheets.size(), [&](size_t k) { pixels[k] = sheets[k].decode(); });

  ModelFile model = source.blank(ModelFormat::sog, count, palette.degree);
  model.splats.antialiased = kind == "antialiased";
  read_notes_members(meta.find("extras"), model);
  if (version == 3 && meta.find("opacity")) source.warn(model, "opacities above 1 are cut to 1");
  parallel_each(count, [&](size_t i) {
    const auto fraction = [&](uint8_t Rgba8::* channel) {
      return from_unorm(pixels[kHigh][i].*channel << 8 | pixels[kLow][i].*channel, 16);
    };
    const Vec3d squashed =
        bounds.at({fraction(&Rgba8::r), fraction(&Rgba8::g), fraction(&Rgba8::b)});
    if (version < 3 && pixels[kRotations][i].a < sog::kOmittedBase) {
      sheets[kRotations].fail("holds a pixel that is no rotation");
    }
    const Rgba8 colour = pixels[kColours][i];
    const float opacity_logit =
        version == 1 ? colours.alpha(colour) : logit_of(sog::unpack_opacity(colour.a, version));
    model.splats.set_geometry(
        i, {each_of(squashed, sog::unsquash), scales[pixels[kScales][i]],
            sog::unpack_rotation(pixels[kRotations][i], version), opacity_logit});
    const std::span<Vec3f> sh = sh_of(model.splats, i);
    sh[0] = colours[colour];
    if (!rest) return;
    const Rgba8 label = pixels[kLabels][i];
    const size_t entry = label.r | label.g << 8 | (version < 3 ? 0 : label.b << 16);
    if (entry >= palette.entries) sheets[kLabels].fail("refers past the end of the palette");
    for (size_t k = 1; k < sh.size(); ++k) {
      sh[k] = (*rest)[pixels[kCentroids][entry * entry_size + k - 1]];
    }
  });
  if (kind == "2dgs") flatten(model.splats);
  return model;
}

ModelFile read_zipped_sog(const ModelSource& source) {
  const ZipReader archive(source.path, source.bytes);
  if (const std::optional<std::string> index = archive.find(sog::kIndexName)) {
    const std::string folder = index->substr(0, index->rfind('/') + 1);
    return read_streamed_sog(source,
                             [&](const std::string& name) { return archive.read(folder + name); });
  }
  return read_sog(source, [&](const std::string& name) { return archive.read(name); });
}

Fetch fetch_beside(const fs::path& path) {
  return [path](const std::string& name) {
    const fs::path file = path.parent_path() / name;
    if (!is_plain_path(name) || !is_file(file)) {
      throw FileError(path, "names " + excerpt(name) + ", which is not a file beside it or below");
    }
    return read_file(file, kMaxModelBytes);
  };
}

ModelFile read_loose_sog(const ModelSource& source) {
  const bool streamed =
      source.parse_json(source.bytes, sog::kMaxIndexBytes).find("tree").has_value();
  const Fetch beside = fetch_beside(source.path);
  const Fetch fetch = [&](const std::string& name) {
    if (name == (streamed ? sog::kIndexName : sog::kMetaName)) return std::string(source.bytes);
    return beside(name);
  };
  return streamed ? read_streamed_sog(source, fetch) : read_sog(source, fetch);
}

}  // namespace splat
