// The page of `splat view` and `train --view`, and the routes behind it.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "formats/models/model.h"
#include "viewer/editor.h"
#include "viewer/mesh_layer.h"
#include "viewer/pictures.h"
#include "viewer/server.h"
#include "viewer/watch.h"

namespace splat::viewer {

struct Scene {
  WriteOptions notes;  // Also for the files that are downloaded. Its page has the title and home.
  World world;
  Vec3f background;
  std::string device;
  Dataset dataset;  // May have no views.
  // Gives it with its photos when one is first wanted. Empty if it has them.
  std::function<Dataset()> decode;
  std::string levels_note{};  // Tells the user of a model that is shown by levels of detail.
};

class Viewer {
 public:
  // Starts to answer. Requests that need the engine wait for serve() or for the watched trainer.
  Viewer(std::unique_ptr<Server> server, Scene scene, Status status,
         std::optional<Streaming> streaming = {});
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer() { queue_.close(); }

  [[nodiscard]] std::string url() const { return server_->url(); }
  Watch& watch() { return watch_; }
  // Before the engine is first lent.
  void mark_sky(SkyMark sky) { scene_.notes.sky = sky; }

  // For a model that no longer changes. It puts the edited one into the engine.
  void allow_edits(std::shared_ptr<Editor> editor, Engine& engine, MeshSource source);

  // Lends the engine to the page until `stop`.
  void serve(Engine& engine, const std::function<bool()>& stop);

 private:
  Reply answer(const Request& request);
  Reply steer(const Request& request);
  Reply edit(const Request& request);
  std::shared_ptr<Editor> editor();
  Reply frame(const Request& request);
  Handover model_now(bool is_page);
  Reply download(const Request& request);
  View view_of(const Request& request);

  Scene scene_;
  std::string description_;
  std::mutex decoding_;     // Guards the scene's dataset.
  std::mutex downloading_;  // Each holds copies of the model.
  std::mutex allowing_;     // Guards the pointers.
  std::shared_ptr<Editor> editor_;
  std::unique_ptr<MeshLayer> mesh_;  // It comes with the editor.
  EngineQueue queue_;
  Pictures pictures_{queue_, scene_.background};
  Watch watch_;
  std::optional<Streamer> streamer_;
  std::unique_ptr<Server> server_;  // Last, so that its threads end before the rest goes.
};

}  // namespace splat::viewer
