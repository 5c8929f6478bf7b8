#include "cli/drawing.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "base/text_reader.h"
#include "cli/console.h"
#include "cli/interrupts.h"
#include "formats/images/npy.h"
#include "sfm/video.h"
#include "train/render_each.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

void show(ProgressBar& bar, Layer layer, size_t view, size_t views) {
  bar.show(static_cast<double>(view) / static_cast<double>(views),
           fmt::format("{} {} of {}", layer == Layer::colour ? "view" : name_of(layer), view + 1,
                       views));
}

}  // namespace

std::string name_of(Layer layer) {
  if (layer == Layer::colour) return "";
  return layer == Layer::depth ? "depth" : "alpha";
}

void Drawing::choose_depth_range() {
  constexpr size_t kSampledViews = 8;
  std::vector<float> depths;
  for (size_t i = 0; i < views_.size(); i += divide_up(views_.size(), kSampledViews)) {
    sample_depths(engine_.render_depth(views_[i].camera), depths);
  }
  scale_ = depth_scale(std::move(depths));
  note(fmt::format("White is a depth of {:.4g} and black of {:.4g}.", scale_.near, scale_.far));
}

Photo Drawing::grey(Layer layer, const DepthMap& map) const {
  const auto shade = [&](float depth, float alpha) {
    const float value =
        layer == Layer::alpha ? alpha : alpha * std::min(scale_.nearness(depth), 1.0F);
    return to_rgba8({value, value, value});
  };
  Photo photo(map.depth.width, map.depth.height);
  std::ranges::transform(map.depth.pixels, map.alpha.pixels, photo.pixels.begin(), shade);
  return photo;
}

void Drawing::write_pictures(Layer layer, std::span<const fs::path> files) {
  ProgressBar bar;
  if (layer == Layer::colour) {
    render_each(
        engine_, views_, background_,
        [&](size_t i, const Image& image) { write_image(files[i], image); },
        [&](size_t i) { show(bar, layer, i, views_.size()); });
    return;
  }
  const bool as_numbers = lower_extension(files.front()) == ".npy";
  if (layer == Layer::depth && !as_numbers) choose_depth_range();
  constexpr size_t kBatch = 16;
  for (size_t first = 0; first < views_.size(); first += kBatch) {
    std::vector<DepthMap> maps(std::min(kBatch, views_.size() - first));
    for (size_t i = 0; i < maps.size(); ++i) {
      show(bar, layer, first + i, views_.size());
      maps[i] = engine_.render_depth(views_[first + i].camera);
    }
    tbb::parallel_for(size_t{0}, maps.size(), [&](size_t i) {
      if (as_numbers) {
        write_npy(files[first + i], layer == Layer::depth ? maps[i].depth : maps[i].alpha);
      } else {
        write_render(files[first + i], grey(layer, maps[i]));
      }
    });
  }
}

void Drawing::write_video(Layer layer, const fs::path& file, double frames_per_second) {
  if (layer == Layer::depth) choose_depth_range();
  ProgressBar bar;
  const auto frame = [&](size_t i) {
    show(bar, layer, i, views_.size());
    const Camera& camera = views_[i].camera;
    return layer == Layer::colour ? engine_.render_photo(camera, background_)
                                  : grey(layer, engine_.render_depth(camera));
  };
  const Camera& first = views_.front().camera;
  catch_interrupts();
  try {
    capture::write_video(file, {{first.width, first.height}, views_.size(), frames_per_second},
                         frame, interrupted);
  } catch (const capture::Interrupted& cause) {
    throw FileError(file, fmt::format("not written: {}", cause.what()));
  } catch (const capture::ProgramFailed& cause) {
    throw FileError(file, fmt::format("not written: {}", cause.what()));
  }
}

}  // namespace splat::cli
