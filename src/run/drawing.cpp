#include "run/drawing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text_reader.h"
#include "formats/images/npy.h"
#include "scene/see_through.h"
#include "sfm/import/video/video.h"
#include "train/render_each.h"

namespace splat {

void LayerWriter::begin(Layer layer, size_t view) {
  observer_.check();
  observer_.show(static_cast<double>(view) / static_cast<double>(views_.size()),
                 fmt::format("{} {} of {}", layer == Layer::colour ? "view" : name_of(layer),
                             view + 1, views_.size()));
}

std::string name_of(Layer layer) {
  if (layer == Layer::colour) return "";
  return layer == Layer::depth ? "depth" : "alpha";
}

void LayerWriter::choose_depth_range() {
  constexpr size_t kSampledViews = 8;
  std::vector<float> depths;
  for (size_t i = 0; i < views_.size(); i += divide_up(views_.size(), kSampledViews)) {
    sample_depths(engine_.render_depth(views_[i].camera), depths);
  }
  scale_ = depth_scale(std::move(depths));
  observer_.note(
      fmt::format("White is a depth of {:.4g} and black of {:.4g}.", scale_.near, scale_.far));
}

Photo LayerWriter::grey(Layer layer, const DepthMap& map) const {
  const auto shade = [&](float depth, float alpha) {
    const float value =
        layer == Layer::alpha ? alpha : alpha * std::min(scale_.nearness(depth), 1.0F);
    return to_rgba8({value, value, value});
  };
  Photo photo(map.depth.width, map.depth.height);
  std::ranges::transform(map.depth.pixels, map.alpha.pixels, photo.pixels.begin(), shade);
  return photo;
}

template <class Draw, class Write>
void LayerWriter::in_batches(Layer layer, const Draw& draw, const Write& write) {
  constexpr size_t kBatch = 16;
  for (size_t first = 0; first < views_.size(); first += kBatch) {
    std::vector<std::invoke_result_t<Draw, Camera>> drawn(std::min(kBatch, views_.size() - first));
    for (size_t i = 0; i < drawn.size(); ++i) {
      begin(layer, first + i);
      drawn[i] = draw(views_[first + i].camera);
    }
    parallel_each(drawn.size(), [&](size_t i) { write(first + i, drawn[i]); });
  }
}

void LayerWriter::write_pictures(Layer layer, std::span<const fs::path> files) {
  const bool as_numbers = lower_extension(files.front()) == ".npy";
  if (layer == Layer::colour && background_) {
    render_each(
        views_,
        [&](size_t i) {
          begin(layer, i);
          return engine_.render(views_[i].camera, *background_);
        },
        [&](size_t i, const Image& image) { write_image(files[i], image); });
  } else if (layer == Layer::colour) {
    in_batches(
        layer, [&](const Camera& camera) { return render_rgba(engine_, camera); },
        [&](size_t i, const RgbaImage& image) {
          as_numbers ? write_npy(files[i], image) : write_render(files[i], to_photo(image));
        });
  } else {
    if (layer == Layer::depth && !as_numbers) choose_depth_range();
    in_batches(
        layer, [&](const Camera& camera) { return engine_.render_depth(camera); },
        [&](size_t i, const DepthMap& map) {
          as_numbers ? write_npy(files[i], layer == Layer::depth ? map.depth : map.alpha)
                     : write_render(files[i], grey(layer, map));
        });
  }
}

void LayerWriter::write_video(Layer layer, const fs::path& file, double frames_per_second) {
  if (layer == Layer::depth) choose_depth_range();
  const auto frame = [&](size_t i) {
    begin(layer, i);
    const Camera& camera = views_[i].camera;
    return layer == Layer::colour ? engine_.render_photo(camera, background_.value())
                                  : grey(layer, engine_.render_depth(camera));
  };
  const Camera& first = views_.front().camera;
  observer_.becomes_stoppable();
  try {
    capture::write_video(file, {{first.width, first.height}, views_.size(), frames_per_second},
                         frame, [&] { return observer_.stop(); });
  } catch (const capture::Interrupted& cause) {
    throw file_error(file, "not written: {}", cause.what());
  } catch (const capture::ProgramFailed& cause) {
    throw file_error(file, "not written: {}", cause.what());
  }
}

}  // namespace splat
