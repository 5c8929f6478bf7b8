#include <fmt/format.h>

#include "io/files.h"
#include "io/images/codecs.h"
#include "io/json_reader.h"
#include "io/models/compression.h"
#include "io/models/edit.h"
#include "io/models/formats.h"
#include "io/models/sog.h"
#include "io/text_reader.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr int kMaxPaletteEntries = 1 << 18;
// An image may have twice the pixels that it needs, and these.
constexpr size_t kSparePixels = 1 << 20;

using Fetch = std::function<std::string(const std::string&)>;

// An image that is fetched and measured but not yet decoded.
class Sheet {
 public:
  Sheet(const ModelSource& source, const Fetch& fetch, const JsonReader& section, size_t index,
        size_t pixels)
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
    const size_t area = static_cast<size_t>(size_.width) * size_.height;
    if (area < pixels || area > 2 * pixels + kSparePixels) {
      fail(fmt::format("{}×{} is the wrong size for {} values", size_.width, size_.height, pixels));
    }
  }

  [[nodiscard]] size_t stored_bytes() const { return bytes_.size(); }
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
  std::filesystem::path path_;
  std::string name_, bytes_;
  ImageSize size_;
};

class Levels {
 public:
  // Writers leave null in the entries that no pixel uses.
  explicit Levels(const JsonReader& section) {
    values_.fill(std::numeric_limits<float>::quiet_NaN());
    const JsonReader codebook = section.member("codebook");
    const std::vector<JsonReader> items = codebook.items();
    if (items.size() > values_.size()) codebook.fail("has over 256 entries");
    for (size_t i = 0; i < items.size(); ++i) {
      if (!items[i].is_null()) values_[i] = static_cast<float>(items[i].number());
    }
  }

  Vec3f operator[](Rgba8 pixel) const {
    return {values_[pixel.r], values_[pixel.g], values_[pixel.b]};
  }

 private:
  std::array<float, sog::kCodebookSize> values_{};
};

Vec3f vector_of(const JsonReader& json) {
  const std::vector<double> v = json.numbers(3);
  return Vec3d{v[0], v[1], v[2]}.as<float>();
}

int version_of(const ModelSource& source, const JsonReader& meta) {
  const std::optional<JsonReader> stated = meta.find("version");
  if (!stated && !meta.find("means")) source.fail("is not a SOG model");
  const double version = stated ? stated->number() : 1;
  if (version != 2 && version != 3) {
    source.fail(fmt::format("is SOG version {}; versions 2 and 3 are read", version));
  }
  return static_cast<int>(version);
}

bool is_antialiased(const JsonReader& meta) {
  const std::optional<JsonReader> kind = meta.find("model");
  const std::string name = kind ? kind->text() : "default";
  if (name != "default" && name != "antialiased") {
    kind->fail("is " + excerpt(name) + ", which is not supported");
  }
  return name == "antialiased";
}

enum SheetIndex : uint8_t { kLow, kHigh, kRotations, kScales, kColours, kCentroids, kLabels };

}  // namespace

ModelFile read_sog(const ModelSource& source, const Fetch& fetch) {
  const JsonReader meta = source.parse_json(fetch(sog::kMetaName));
  const int version = version_of(source, meta);
  const bool antialiased = is_antialiased(meta);
  const size_t count = meta.member("count").whole_number(0, kMaxModelSplats);
  const JsonReader means = meta.member("means");
  const Bounds bounds{vector_of(means.member("mins")), vector_of(means.member("maxs"))};
  const Levels scales(meta.member("scales"));
  const Levels colours(meta.member("sh0"));

  std::vector<Sheet> sheets;
  sheets.emplace_back(source, fetch, means, 0, count);
  sheets.emplace_back(source, fetch, means, 1, count);
  for (const char* key : {"quats", "scales", "sh0"}) {
    sheets.emplace_back(source, fetch, meta.member(key), 0, count);
  }
  const std::optional<JsonReader> higher = meta.find("shN");
  const int degree = higher ? higher->member("bands").whole_number(1, kMaxStoredShDegree) : 0;
  const size_t entries = higher ? higher->member("count").whole_number(1, kMaxPaletteEntries) : 0;
  const int entry_size = sh_count(degree) - 1;
  std::optional<Levels> rest;
  if (higher) {
    rest.emplace(*higher);
    sheets.emplace_back(source, fetch, *higher, 0, entries * entry_size);
    sheets.emplace_back(source, fetch, *higher, 1, count);
    if (sheets[kCentroids].width() != sog::kEntriesPerRow * entry_size) {
      sheets[kCentroids].fail(fmt::format("has the wrong width for SH degree {}", degree));
    }
  }
  size_t stored_bytes = 0;
  for (const Sheet& sheet : sheets) stored_bytes += sheet.stored_bytes();
  source.check_count(count, stored_bytes);
  std::vector<std::vector<Rgba8>> pixels(sheets.size());
  for_each_index(sheets.size(), [&](size_t k) { pixels[k] = sheets[k].decode(); });

  ModelFile model = source.blank(ModelFormat::sog, count, degree);
  model.splats.antialiased = antialiased;
  if (version == 3 && meta.find("opacity")) source.warn(model, "opacities above 1 are cut to 1");
  for_each_index(count, [&](size_t i) {
    const auto fraction = [&](uint8_t Rgba8::* channel) {
      return from_unorm(pixels[kHigh][i].*channel << 8 | pixels[kLow][i].*channel, 16);
    };
    const Vec3d squashed =
        bounds.at({fraction(&Rgba8::r), fraction(&Rgba8::g), fraction(&Rgba8::b)});
    if (version == 2 && pixels[kRotations][i].a < sog::kOmittedBase) {
      sheets[kRotations].fail("holds a pixel that is no rotation");
    }
    model.splats.set_geometry(i, {each_of(squashed, sog::unsquash), scales[pixels[kScales][i]],
                                  sog::unpack_rotation(pixels[kRotations][i], version),
                                  logit_of(sog::unpack_opacity(pixels[kColours][i].a, version))});
    const std::span<Vec3f> sh = sh_of(model.splats, i);
    sh[0] = colours[pixels[kColours][i]];
    if (!rest) return;
    const Rgba8 label = pixels[kLabels][i];
    const size_t entry = label.r | label.g << 8 | (version == 2 ? 0 : label.b << 16);
    if (entry >= entries) sheets[kLabels].fail("refers past the end of the palette");
    for (size_t k = 1; k < sh.size(); ++k) {
      sh[k] = (*rest)[pixels[kCentroids][entry * entry_size + k - 1]];
    }
  });
  return model;
}

ModelFile read_zipped_sog(const ModelSource& source) {
  const ZipReader archive(source.path, source.bytes);
  return read_sog(source, [&](const std::string& name) { return archive.read(name); });
}

ModelFile read_loose_sog(const ModelSource& source) {
  return read_sog(source, [&](const std::string& name) {
    if (name == sog::kMetaName) return std::string(source.bytes);
    const std::filesystem::path path = source.path.parent_path() / name;
    std::error_code absent;
    if (name.find('/') != std::string::npos || !std::filesystem::is_regular_file(path, absent)) {
      source.fail("names " + excerpt(name) + ", which is not a file beside it");
    }
    return read_file(path, kMaxModelBytes);
  });
}

}  // namespace splat
