// The routes that answer with a picture, or with what is in one. The engine's thread only renders;
// the caller's does the rest.
#pragma once

#include "model/sky.h"
#include "viewer/editor.h"
#include "viewer/engine_queue.h"
#include "viewer/mesh_layer.h"
#include "viewer/streamer.h"

namespace splat::viewer {

// A whole number of the query. Throws Refusal unless it is from `low` to `high`.
int whole_number(const Request& request, std::string_view name, int low, int high);

class Pictures {
 public:
  Pictures(EngineQueue& queue, Vec3f background) : queue_(queue), background_(background) {}

  // Before any request. The pictures' cameras then choose the levels of detail.
  void steer(Streamer& streamer) { streamer_ = &streamer; }

  // From the query's pose, at its width and height. Its layer is colour or depth.
  [[nodiscard]] Reply frame(const Request& request) const;
  // Likewise of the mesh, or of the colour while that is being made.
  [[nodiscard]] Reply mesh_frame(const Request& request, MeshLayer& layer) const;
  // The place in the scene that such a frame shows at the query's pixel, or null.
  // With no editor, which would hold the model, it goes by the depth that the engine draws.
  [[nodiscard]] Reply point(const Request& request, SkyMark sky, Editor* editor) const;
  // From the view's camera. The layer may also be error.
  [[nodiscard]] Reply render(const Request& request, const View& view) const;
  [[nodiscard]] Reply photo(const View& view) const;

 private:
  [[nodiscard]] std::unique_lock<std::mutex> settle(const Camera& camera) const;

  EngineQueue& queue_;
  Vec3f background_;
  Streamer* streamer_ = nullptr;
};

}  // namespace splat::viewer
