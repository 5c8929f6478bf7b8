// Tells how far the whole job has come, and times its stages.
#pragma once

#include <map>

#include "sfm/import/import.h"

namespace splat::capture {

// All but hooks() is for the job's own thread.
class Progress {
 public:
  Progress(const Hooks& hooks, const Source& source, Solver solver);

  [[nodiscard]] const Hooks& hooks() const { return hooks_; }
  [[nodiscard]] const std::vector<StageTime>& times() const { return times_; }

  // These correct what was guessed from the source alone.
  void expect_copies(size_t count);
  void expect_pictures(size_t count, bool has_card);

  // With the share of the stage that is done. Throws Interrupted if the job is to stop.
  void show(std::string_view stage, double done);
  // Calls `work` for each number on the worker threads, and shows that as the stage.
  void each(std::string_view stage, size_t count, const std::function<void(size_t)>& work);
  // Notes what came of the stage, and how long it took, with the programs that it ran.
  void finish(std::string_view stage, std::string_view result);

 private:
  const Hooks& hooks_;
  Solver solver_;
  std::map<std::string_view, double> expected_;  // Core-seconds, by stage.
  double expected_so_far_ = 0;                   // Of the stages that were shown and finished.
  double expected_now_ = 0;                      // Of the one that is being shown.
  double shown_ = 0;
  StageTime began_;
  StageTime stage_began_;
  std::vector<StageTime> times_;
};

}  // namespace splat::capture
