// Draws and scores a merged model, of which the engine holds a part at a time.
#pragma once

#include "blocks/merged.h"
#include "train/evaluate.h"

namespace splat::blocks {

class Painter {
 public:
  // `room` is in splats. The engine is given no more at once, unless that is under a chunk, and the
  // host holds about as many.
  Painter(const MergedModel& model, Engine& engine, Vec3f background, size_t room);

  // As Engine::render. What does not fit is drawn in slabs, from front to back.
  Image render(const Camera& camera, Raster<float>* alpha = nullptr);
  // As evaluate(), but the views' scores may come in another order.
  Scores score(std::span<const View> views, const Response& response,
               const std::function<void(size_t)>& starting);

 private:
  Image draw_loaded(const Camera& camera, Raster<float>* alpha);
  Image draw_slabs(const Camera& camera, std::vector<size_t> chunks, Raster<float>* alpha);

  const MergedModel& model_;
  Engine& engine_;
  Vec3f background_;
  size_t room_;  // In chunks.
};

}  // namespace splat::blocks
