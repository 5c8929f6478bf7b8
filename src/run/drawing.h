// Writes what `render` draws, as pictures or as video.
#pragma once

#include <span>

#include "base/fs.h"
#include "camera/depth_scale.h"
#include "raster/engine.h"
#include "run/observer.h"

namespace splat {

enum class Layer : uint8_t { colour, depth, alpha };

// "depth" or "alpha"; empty for colour.
std::string name_of(Layer layer);

class LayerWriter {
 public:
  // With no background, pictures of colour have alpha, and there is no video of it.
  LayerWriter(Engine& engine, std::span<const View> views, std::optional<Vec3f> background,
              Observer& observer)
      : engine_(engine), views_(views), background_(background), observer_(observer) {}

  // A file for each view, in the format that its name says.
  void write_pictures(Layer layer, std::span<const fs::path> files);
  void write_video(Layer layer, const fs::path& file, double frames_per_second);

 private:
  // A few at a time: `draw` on this thread, and then `write` on all.
  template <class Draw, class Write>
  void in_batches(Layer layer, const Draw& draw, const Write& write);
  void begin(Layer layer, size_t view);
  // Sets the depths that white and black stand for, once for all views, so that none flickers.
  void choose_depth_range();
  [[nodiscard]] Photo grey(Layer layer, const DepthMap& map) const;

  Engine& engine_;
  std::span<const View> views_;
  std::optional<Vec3f> background_;
  Observer& observer_;
  DepthScale scale_;
};

}  // namespace splat
