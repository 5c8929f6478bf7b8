// A model's list of edits, which is saved at each change and shown by the engine.
#pragma once

#include <mutex>

#include "scene/handover.h"
#include "viewer/engine_queue.h"

namespace splat::viewer {

// Any thread may call it.
class Editor {
 public:
  // Replays the file, if it is there. One with an edit that cannot be replayed is never written.
  Editor(Handover original, fs::path file);

  // Before any request is served.
  void show_in(Engine& engine);
  // For a model that is not to be edited further. It stays in its own frame.
  [[nodiscard]] Handover into_trimmed() &&;
  [[nodiscard]] const std::string& replay_failure() const { return replay_failure_; }
  // As in scene/pick.h.
  [[nodiscard]] std::optional<Vec3d> pick(Vec3d origin, Vec3d direction, double spread);
  // As `convert --edits` has it. A page holds no survey's origin.
  [[nodiscard]] Handover result(bool is_page);
  [[nodiscard]] std::string state_json();
  [[nodiscard]] const Splats& original_splats() const { return original_.splats; }
  [[nodiscard]] std::vector<bool> dropped();  // For each of those.

  // These show their effect before they return.
  void add(const JsonReader& edit, EngineQueue& queue);
  void undo(EngineQueue& queue);
  void redo(EngineQueue& queue);
  // Marks the splats that an edit would drop, and gives their count. Null clears the mark.
  size_t preview(const JsonReader& edit, EngineQueue& queue);

 private:
  [[nodiscard]] Edited after(const edits::Edit& edit) const;
  [[nodiscard]] Splats splats_marking(const Edited& next) const;
  // Unless the engine has them already.
  void show(const Edited& next, const std::function<void(const Splats&)>& upload);
  void show(const Edited& next, EngineQueue& queue);
  void save();
  void step_to(size_t count, EngineQueue& queue);

  std::mutex mutex_;
  Handover original_;
  const fs::path file_;
  std::vector<edits::Listed> list_;   // With those that were undone.
  std::vector<Edited> states_;        // Before each, and after the last.
  size_t count_ = 0;                  // That are in force.
  std::optional<std::string> saved_;  // What the file held when it was last read or written.
  // What the engine lacks, and what it lacks or marks.
  std::optional<std::pair<std::vector<bool>, std::vector<bool>>> shown_;
  std::string replay_failure_;
  std::string save_failure_;
};

}  // namespace splat::viewer
