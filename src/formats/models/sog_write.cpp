#include <fmt/format.h>
#include <fmt/ranges.h>
#include <webp/encode.h>

#include <memory>

#include "base/errors.h"
#include "base/files.h"
#include "base/parallel.h"
#include "formats/models/compression.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "formats/models/palette.h"
#include "formats/models/sog.h"
#include "model/edit.h"

namespace splat {
namespace {

constexpr Rgba8 kBlank{0, 0, 0, 255};

// The palette's size trades the file's size against its error. These keep a large model of degree 3
// under a tenth of its PLY.
constexpr size_t kSplatsPerEntry = 4;
constexpr size_t kFewestEntries = 4096;
constexpr size_t kMostEntries = 65536;
// An entry is much further from its splats than from the nearest of these, and few compress better.
constexpr size_t kPaletteLevels = 64;

std::string encode_webp(const Photo& image) {
  constexpr int kEffort = 3;
  WebPConfig config;
  WebPPicture picture;
  WebPMemoryWriter writer;
  if (WebPConfigInit(&config) == 0 || WebPConfigLosslessPreset(&config, kEffort) == 0 ||
      WebPPictureInit(&picture) == 0) {
    throw Error("libwebp is not the version that splat was built for");
  }
  WebPMemoryWriterInit(&writer);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> pixels(&picture, WebPPictureFree);
  const std::unique_ptr<WebPMemoryWriter, void (*)(WebPMemoryWriter*)> output(
      &writer, WebPMemoryWriterClear);
  config.exact = 1;  // Keeps the colour where alpha is 0.
  picture.use_argb = 1;
  picture.width = image.width;
  picture.height = image.height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &writer;
  if (WebPPictureImportRGBA(&picture, &image.at(0, 0).r, 4 * image.width) == 0 ||
      WebPEncode(&config, &picture) == 0) {
    throw work_error("cannot encode a WebP image of {}×{}", image.width, image.height);
  }
  return {reinterpret_cast<const char*>(writer.mem), writer.size};
}

Rgba8 indices_of(const Codebook& codebook, Vec3f v, uint8_t alpha = 255) {
  return {codebook.nearest(v.x), codebook.nearest(v.y), codebook.nearest(v.z), alpha};
}

std::string codebook_json(const Codebook& codebook) {
  std::vector<float> levels = codebook.levels();
  levels.resize(sog::kCodebookSize, codebook.levels().back());
  return fmt::format(R"("codebook":[{}])", fmt::join(levels, ","));
}

// The numbers of `count` vectors for each splat, the first of which `first_of` gives.
template <class FirstOf>
std::vector<float> gather(const Splats& splats, size_t count, const FirstOf& first_of) {
  std::vector<float> values(splats.size() * count * 3);
  parallel_each(splats.size(), [&](size_t i) {
    float* value = &values[i * count * 3];
    for (const Vec3f& v : std::span(first_of(i), count)) {
      for (const auto channel : kChannels) *value++ = v.*channel;
    }
  });
  return values;
}

// How much an error in each splat's colour shows: more if it is opaque and broad. Breadth counts
// only so far, as the broadest splats are the distant ones.
std::vector<float> prominence(const Splats& splats) {
  std::vector<float> log_areas(splats.size());
  parallel_each(splats.size(), [&](size_t i) {
    const auto [x, y, z] =
        each_of(splats.log_scales[i], [](float s) { return clamped(s, -40.F, 40.F); });
    log_areas[i] = x + y + z - std::min({x, y, z});
  });
  std::vector<float> weights = log_areas;
  std::ranges::nth_element(weights, weights.begin() + weights.size() / 2);
  const float median = weights[weights.size() / 2];
  parallel_each(splats.size(), [&](size_t i) {
    weights[i] = (sigmoid(splats.opacity_logits[i]) + 1e-3F) *
                 std::exp(0.75F * clamped(log_areas[i] - median, -4.0F, 4.0F));
  });
  return weights;
}

// The scale of positions suits a scene that spans a few units. A much smaller one gives most of its
// steps to its far splats, and a much larger one to the few that are within a unit of the origin.
void check_positions(const ModelTarget& target, const Splats& splats) {
  constexpr double kVisibleError = 0.1;
  constexpr double kMostTimesUsual = 4;
  Bounds bounds;
  for (const Vec3f& mean : splats.means) bounds.include(mean);
  const Measures measures(splats);
  const auto error_in = [&](double unit) {
    const auto squashed = [&](Vec3f corner) {
      return each_of(corner,
                     [&](double v) { return std::copysign(std::log1p(std::abs(v / unit)), v); });
    };
    const Vec3d step = (1.0 / UINT16_MAX) * (squashed(bounds.high) - squashed(bounds.low));
    return measures.position_error(
        [&](Vec3d p) { return step * each_of(p, [&](double v) { return unit + std::abs(v); }); });
  };
  const double error = error_in(1);
  const double radius = std::max(measures.spread().radius, measures.typical_size());
  if (error > kVisibleError && error > kMostTimesUsual * error_in(radius)) {
    target.fail(
        fmt::format("in its units this scene is too {} for SOG, which would misplace its "
                    "splats; use .compressed.ply, or crop the farthest",
                    radius < 1 ? "small" : "large"));
  }
}

class Builder {
 public:
  Builder(const Splats& splats, int version)
      : splats_(splats), version_(version), order_(spatial_order(splats)) {}

  // Each adds a section's images, and gives its members in meta.json.
  std::string means() {
    std::vector<Vec3f> squashed(splats_.size());
    parallel_each(squashed.size(),
                  [&](size_t i) { squashed[i] = each_of(splats_.means[i], sog::squash); });
    Bounds bounds;
    for (const Vec3f& position : squashed) bounds.include(position);
    const auto byte_at = [&](int shift) {
      return [&, shift](size_t i) {
        const auto [r, g, b] = each_of(bounds.fraction(squashed[i]), [&](double t) {
          return static_cast<uint8_t>(to_unorm(t, 16) >> shift);
        });
        return Rgba8{r, g, b, 255};
      };
    };
    const std::string low = add_sheet("means_l", byte_at(0));
    const std::string high = add_sheet("means_u", byte_at(8));
    return fmt::format(R"("mins":[{},{},{}],"maxs":[{},{},{}],"files":["{}","{}"])", bounds.low.x,
                       bounds.low.y, bounds.low.z, bounds.high.x, bounds.high.y, bounds.high.z, low,
                       high);
  }

  std::string rotations() {
    const auto pixel = [&](size_t i) { return sog::pack_rotation(splats_.rotations[i], version_); };
    return fmt::format(R"("files":["{}"])", add_sheet("quats", pixel));
  }

  std::string scales() {
    const Codebook codebook(gather(splats_, 1, [&](size_t i) { return &splats_.log_scales[i]; }),
                            sog::kCodebookSize);
    const auto pixel = [&](size_t i) { return indices_of(codebook, splats_.log_scales[i]); };
    return fmt::format(R"({},"files":["{}"])", codebook_json(codebook), add_sheet("scales", pixel));
  }

  std::string colours() {
    const auto dc = [&](size_t i) { return sh_of(splats_, i).data(); };
    const Codebook codebook(gather(splats_, 1, dc), sog::kCodebookSize);
    const auto pixel = [&](size_t i) {
      return indices_of(codebook, *dc(i), sog::pack_opacity(splats_.opacity_logits[i], version_));
    };
    return fmt::format(R"({},"files":["{}"])", codebook_json(codebook), add_sheet("sh0", pixel));
  }

  std::string higher_sh() {
    const int entry_size = sh_count(splats_.sh_degree) - 1;
    const Palette palette =
        make_palette(gather(splats_, entry_size, [&](size_t i) { return &sh_of(splats_, i)[1]; }),
                     prominence(splats_),
                     clamped(splats_.size() / kSplatsPerEntry, kFewestEntries, kMostEntries));
    const bool exact = splats_.size() <= kFewestEntries;
    const Codebook codebook(palette.entries, exact ? sog::kCodebookSize : kPaletteLevels);
    const int entries = static_cast<int>(palette.entries.size() / 3 / entry_size);
    Photo centroids(sog::kEntriesPerRow * entry_size, divide_up(entries, sog::kEntriesPerRow),
                    kBlank);
    parallel_each(palette.entries.size() / 3, [&](size_t k) {
      const float* rgb = &palette.entries[3 * k];
      centroids.pixels[k] = indices_of(codebook, {rgb[0], rgb[1], rgb[2]});
    });
    const std::string first = add("shN_centroids", std::move(centroids));
    const std::string second = add_sheet("shN_labels", [&](size_t i) {
      const uint32_t label = palette.labels[i];
      return Rgba8{static_cast<uint8_t>(label), static_cast<uint8_t>(label >> 8), 0, 255};
    });
    return fmt::format(R"("count":{},"bands":{},{},"files":["{}","{}"])", entries,
                       splats_.sh_degree, codebook_json(codebook), first, second);
  }

  std::string archive(const ModelTarget& target, std::string meta) {
    parallel_each(images_.size(), [&](size_t k) { files_[k].bytes = encode_webp(images_[k]); });
    size_t stored_bytes = 0;
    for (const ZipEntry& file : files_) stored_bytes += file.bytes.size();
    target.check_packing(splats_, stored_bytes);
    files_.insert(files_.begin(), {sog::kMetaName, std::move(meta)});
    return make_zip(files_);
  }

 private:
  std::string add(const std::string& stem, Photo image) {
    images_.push_back(std::move(image));
    files_.push_back({stem + ".webp"});
    return files_.back().name;
  }

  // A nearly square image, with sides that are multiples of 4.
  std::string add_sheet(const std::string& stem, const std::function<Rgba8(size_t)>& pixel_of) {
    const int width = 4 * static_cast<int>(std::ceil(std::sqrt(order_.size()) / 4));
    Photo image(width, 4 * static_cast<int>(divide_up<size_t>(order_.size(), 4 * width)), kBlank);
    parallel_each(order_.size(), [&](size_t i) { image.pixels[i] = pixel_of(order_[i]); });
    return add(stem, std::move(image));
  }

  const Splats& splats_;
  int version_;
  std::vector<uint32_t> order_;
  std::vector<Photo> images_;
  std::vector<ZipEntry> files_;
};

}  // namespace

void write_sog(ModelTarget& target, const Splats& splats) {
  const int version = *target.options.version;
  check_positions(target, splats);
  Builder builder(splats, version);
  std::string meta = fmt::format(R"({{"version":{},"asset":{{"generator":"splat"}},"count":{})",
                                 version, splats.size());
  if (splats.antialiased) meta += R"(,"model":"antialiased")";
  const auto add = [&](std::string_view key, const std::string& members) {
    meta += fmt::format(R"(,"{}":{{{}}})", key, members);
  };
  if (const std::string notes = notes_members(target.options); !notes.empty()) add("extras", notes);
  add("means", builder.means());
  add("quats", builder.rotations());
  add("scales", builder.scales());
  add("sh0", builder.colours());
  if (splats.sh_degree > 0) add("shN", builder.higher_sh());
  write_file(target.path, builder.archive(target, meta + "}"));
}

}  // namespace splat
