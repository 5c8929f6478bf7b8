// The mesh of the edited model. It is made when it is first wanted, and again after an edit.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>

#include "base/threads.h"
#include "model/mesh.h"
#include "run/history.h"
#include "viewer/editor.h"

namespace splat::viewer {

struct MeshSource {
  History history;
  fs::path data;  // Empty if the photos are not known.
  Settings settings;
};

// Any thread may call it. It works on a thread and an engine of its own, so frames go on meanwhile.
class MeshLayer {
 public:
  MeshLayer(std::shared_ptr<Editor> editor, MeshSource source)
      : editor_(std::move(editor)), source_(std::move(source)) {}
  MeshLayer(const MeshLayer&) = delete;
  MeshLayer& operator=(const MeshLayer&) = delete;
  ~MeshLayer() { is_unwanted_ = true; }

  struct State {
    std::shared_ptr<const Mesh> mesh;  // Null until it is made.
    double done;
  };
  // Throws Refusal if there can be no mesh.
  State now();

 private:
  [[nodiscard]] std::shared_ptr<const Mesh> make();

  const std::shared_ptr<Editor> editor_;
  const MeshSource source_;
  const int threads_ = thread_count();
  std::atomic<bool> is_unwanted_ = false;
  std::atomic<double> done_ = 0;
  std::mutex mutex_;  // Guards the rest, which changes only while no mesh is being made.
  std::vector<bool> dropped_;
  std::shared_future<std::shared_ptr<const Mesh>> making_;  // Last, as it waits for the thread.
};

}  // namespace splat::viewer
