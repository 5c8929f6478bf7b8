#include "formats/models/sog_write.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <webp/encode.h>

#include <memory>
#include <numeric>

#include "base/errors.h"
#include "base/files.h"
#include "base/parallel.h"
#include "formats/models/codebook.h"
#include "formats/models/notes.h"
#include "formats/models/palette.h"
#include "formats/models/sog.h"
#include "math/median.h"
#include "model/edit.h"

namespace splat {
namespace {

constexpr Rgba8 kBlank{0, 0, 0, 255};

constexpr size_t kFewestEntries = 4096;
constexpr size_t kMostEntries = 65536;
// An entry is much further from its splats than from the nearest of these, and few compress better.
constexpr size_t kPaletteLevels = 64;

std::string encode_webp(const Photo& image) {
  // A cache of colours saves 1 or 2% of a file, but the encoder, which has one thread, takes 60%
  // longer. The export waits for its largest image.
  constexpr float kQualityWithCache = 26;
  constexpr size_t kMostCachedPixels = 600'000;
  WebPConfig config;
  WebPPicture picture;
  WebPMemoryWriter writer;
  if (WebPConfigInit(&config) == 0 || WebPPictureInit(&picture) == 0) {
    throw Error("libwebp is not the version that splat was built for");
  }
  WebPMemoryWriterInit(&writer);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> pixels(&picture, WebPPictureFree);
  const std::unique_ptr<WebPMemoryWriter, void (*)(WebPMemoryWriter*)> output(
      &writer, WebPMemoryWriterClear);
  config.lossless = 1;
  config.method = 1;  // 0 makes a file a fifth larger, and the higher ones gain next to nothing.
  config.quality = image.pixels.size() <= kMostCachedPixels ? kQualityWithCache : 0;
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

// `count` of each splat's SH coefficients, from `first` on.
VectorRows sh_rows(const Splats& splats, size_t first, size_t count) {
  return {&splats.sh[first], splats.size(), count, sh_of(splats, 0).size()};
}

// How much an error in each splat shows: more if it is opaque and broad. Breadth counts
// only so far, as the broadest splats are the distant ones.
std::vector<float> prominence(const Splats& splats) {
  constexpr float kAreaPower = 0.4F;
  constexpr size_t kMostSampled = 16384;
  const auto log_area = [&](size_t i) {
    const auto [x, y, z] =
        each_of(splats.log_scales[i], [](float s) { return clamped(s, -40.F, 40.F); });
    return x + y + z - std::min({x, y, z});
  };
  std::vector<float> sample(std::min(splats.size(), kMostSampled));
  for (size_t k = 0; k < sample.size(); ++k)
    sample[k] = log_area(k * splats.size() / sample.size());
  const auto median = static_cast<float>(median_of(sample));
  std::vector<float> weights(splats.size());
  parallel_each(splats.size(), [&](size_t i) {
    weights[i] = (sigmoid(splats.opacity_logits[i]) + 1e-3F) *
                 std::exp(kAreaPower * clamped(log_area(i) - median, -4.0F, 4.0F));
  });
  return weights;
}

// Positions on the scale in which they are stored.
struct Squashed {
  std::vector<Vec3f> means;
  Bounds bounds;
};

Squashed squash_means(const Splats& splats) {
  Squashed squashed{std::vector<Vec3f>(splats.size())};
  parallel_each(splats.size(),
                [&](size_t i) { squashed.means[i] = each_of(splats.means[i], sog::squash); });
  for (const Vec3f& position : squashed.means) squashed.bounds.include(position);
  return squashed;
}

// Much of the work cannot be divided, WebP's encoder above all. So whatever depends on all the
// splats is fitted side by side, and at the end the images are made side by side.
class Builder {
 public:
  Builder(const Splats& splats, const sog::Encoding& encoding)
      : splats_(splats), encoding_(encoding) {
    const std::vector<float> weights = prominence(splats);
    tbb::parallel_invoke(
        [&] { fit_palette(weights); }, [&] { put_in_order(); },
        [&] { squashed_ = squash_means(splats); },
        [&] {
          scales_ =
              Codebook({splats.log_scales.data(), splats.size()}, weights, sog::kCodebookSize);
        },
        [&] { colours_ = Codebook(sh_rows(splats, 0, 1), weights, sog::kCodebookSize); });
  }

  // Each adds a section's images, and gives its members in meta.json.
  std::string means() {
    const auto byte_at = [this](int shift) {
      return [this, shift](size_t i) {
        const auto [r, g, b] =
            each_of(squashed_.bounds.fraction(squashed_.means[i]),
                    [&](double t) { return static_cast<uint8_t>(to_unorm(t, 16) >> shift); });
        return Rgba8{r, g, b, 255};
      };
    };
    const std::string first = add_sheet("means_l", byte_at(0));
    const std::string second = add_sheet("means_u", byte_at(8));
    const auto& [low, high] = squashed_.bounds;
    return fmt::format(R"("mins":[{},{},{}],"maxs":[{},{},{}],"files":["{}","{}"])", low.x, low.y,
                       low.z, high.x, high.y, high.z, first, second);
  }

  std::string rotations() {
    const auto pixel = [this](size_t i) {
      return sog::pack_rotation(splats_.rotations[i], encoding_.version);
    };
    return fmt::format(R"("files":["{}"])", add_sheet("quats", pixel));
  }

  std::string scales() {
    const auto pixel = [this](size_t i) { return indices_of(scales_, splats_.log_scales[i]); };
    return fmt::format(R"({},"files":["{}"])", codebook_json(scales_), add_sheet("scales", pixel));
  }

  std::string colours() {
    const auto pixel = [this](size_t i) {
      return indices_of(colours_, sh_of(splats_, i)[0],
                        sog::pack_opacity(splats_.opacity_logits[i], encoding_.version));
    };
    return fmt::format(R"({},"files":["{}"])", codebook_json(colours_), add_sheet("sh0", pixel));
  }

  std::string higher_sh() {
    const int entries = static_cast<int>(palette_.entries.size()) / entry_size();
    const std::string first = add("shN_centroids", [this, entries] {
      Photo image(sog::kEntriesPerRow * entry_size(), divide_up(entries, sog::kEntriesPerRow),
                  kBlank);
      parallel_each(palette_.entries.size(), [&](size_t k) {
        image.pixels[k] = indices_of(palette_levels_, palette_.entries[k]);
      });
      return image;
    });
    const std::string second = add_sheet("shN_labels", [this](size_t i) {
      const uint32_t label = palette_.labels[i];
      return Rgba8{static_cast<uint8_t>(label), static_cast<uint8_t>(label >> 8), 0, 255};
    });
    return fmt::format(R"("count":{},"bands":{},{},"files":["{}","{}"])", entries,
                       splats_.sh_degree, codebook_json(palette_levels_), first, second);
  }

  std::vector<ZipEntry> files(std::string meta) {
    // All are drawn first, or a thread that waits within one drawing might take up an encoding.
    std::vector<Photo> images(drawings_.size());
    parallel_each(images.size(), [&](size_t k) { images[k] = drawings_[k](); });
    parallel_each(images.size(), [&](size_t k) { files_[k].bytes = encode_webp(images[k]); });
    files_.insert(files_.begin(), {sog::kMetaName, std::move(meta)});
    return std::move(files_);
  }

 private:
  [[nodiscard]] int entry_size() const { return sh_count(splats_.sh_degree) - 1; }

  void put_in_order() {
    if (encoding_.keeps_order) {
      order_.resize(splats_.size());
      std::iota(order_.begin(), order_.end(), 0);
    } else {
      order_ = spatial_order(splats_);
    }
  }

  void fit_palette(std::span<const float> weights) {
    if (splats_.sh_degree == 0) return;
    palette_ = make_palette(
        sh_rows(splats_, 1, entry_size()), weights,
        clamped(splats_.size() / encoding_.splats_per_entry, kFewestEntries, kMostEntries));
    const bool exact = splats_.size() <= kFewestEntries;
    palette_levels_ = Codebook({palette_.entries.data(), palette_.entries.size()}, {},
                               exact ? sog::kCodebookSize : kPaletteLevels);
  }

  std::string add(const std::string& stem, std::function<Photo()> draw) {
    drawings_.push_back(std::move(draw));
    files_.push_back({stem + ".webp"});
    return files_.back().name;
  }

  // A nearly square image, with sides that are multiples of 4.
  template <class PixelOf>
  std::string add_sheet(const std::string& stem, PixelOf pixel_of) {
    return add(stem, [this, pixel_of] {
      const int width = 4 * static_cast<int>(std::ceil(std::sqrt(order_.size()) / 4));
      Photo image(width, 4 * static_cast<int>(divide_up<size_t>(order_.size(), 4 * width)), kBlank);
      parallel_each(order_.size(), [&](size_t i) { image.pixels[i] = pixel_of(order_[i]); });
      return image;
    });
  }

  const Splats& splats_;
  const sog::Encoding& encoding_;
  std::vector<uint32_t> order_;
  Squashed squashed_;
  Codebook scales_, colours_, palette_levels_;
  Palette palette_;
  std::vector<std::function<Photo()>> drawings_;
  std::vector<ZipEntry> files_;
};

}  // namespace

// The scale of positions suits a scene that spans a few units. A much smaller one gives most of its
// steps to its far splats, and a much larger one to the few that are within a unit of the origin.
void sog::check_positions(const ModelTarget& target, const Splats& splats) {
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

std::vector<ZipEntry> sog::encode(const Splats& splats, const Encoding& encoding) {
  Builder builder(splats, encoding);
  std::string meta = fmt::format(R"({{"version":{},"asset":{{"generator":"splat"}},"count":{})",
                                 encoding.version, splats.size());
  if (splats.antialiased) meta += R"(,"model":"antialiased")";
  const auto add = [&](std::string_view key, const std::string& members) {
    meta += fmt::format(R"(,"{}":{{{}}})", key, members);
  };
  if (!encoding.notes.empty()) add("extras", encoding.notes);
  add("means", builder.means());
  add("quats", builder.rotations());
  add("scales", builder.scales());
  add("sh0", builder.colours());
  if (splats.sh_degree > 0) add("shN", builder.higher_sh());
  return builder.files(meta + "}");
}

size_t sog::image_bytes(std::span<const ZipEntry> files) {
  size_t bytes = 0;
  for (const ZipEntry& file : files.subspan(1)) bytes += file.bytes.size();
  return bytes;
}

void write_sog(ModelTarget& target, const Splats& splats) {
  sog::check_positions(target, splats);
  const std::vector<ZipEntry> files =
      sog::encode(splats, {*target.options.version, notes_members(target.options)});
  target.check_packing(splats, sog::image_bytes(files));
  write_file(target.path, make_zip(files));
}

}  // namespace splat
