// Records steps, and hands them to the device in submissions that are short enough for a desktop.
#pragma once

#include <functional>

#include "raster/executor.h"
#include "raster/vulkan/pipeline.h"

namespace splat::vulkan {

// The most steps in one round trip to the device.
inline constexpr size_t kPlanCapacity = 1000;

class Submitter {
 public:
  Submitter(Workspace& workspace, const Store& store, Selection& options)
      : workspace_(workspace), store_(store), options_(options) {}

  [[nodiscard]] size_t most_steps(const Job& job) const;
  // Runs the plan's first steps, calling `before` with each one's place ahead of it. A step with
  // over `pair_capacity` pairs has done nothing, and nor have those after it.
  std::vector<Totals> run(const Job& job, size_t count, const std::function<void(size_t)>& before,
                          size_t pair_capacity);
  [[nodiscard]] std::set<std::string> kernels_launched() const;

 private:
  std::shared_ptr<Recording> recording_for(const Job& job, size_t position);

  Workspace& workspace_;
  const Store& store_;
  Selection& options_;
  // Numbers for the workspace's recordings, by recipe and, for a timed step, its place from 1.
  std::map<std::pair<Recipe, size_t>, size_t> keys_;
  std::map<Recipe, double> step_seconds_;  // As last seen.
  std::set<Kernel> launched_;
};

}  // namespace splat::vulkan
