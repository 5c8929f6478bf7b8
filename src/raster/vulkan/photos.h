// The views' photos, as RGBA8: all on the device, or one at a time.
#pragma once

#include "data/dataset.h"
#include "raster/vulkan/runtime/workspace.h"

namespace splat::vulkan {

class Photos {
 public:
  Photos() = default;
  Photos(Workspace& workspace, std::span<const View> views, bool cached);

  [[nodiscard]] bool are_streamed() const { return !streamed_.empty(); }
  // Where a step will find the view's first pixel.
  [[nodiscard]] uint32_t locate(int view) const { return are_streamed() ? 0 : starts_[view]; }
  // Queues a streamed photo ahead of its step.
  void deliver(Workspace& workspace, int view) const;

 private:
  std::vector<uint32_t> starts_;
  std::vector<std::shared_ptr<const Photo>> streamed_;
};

}  // namespace splat::vulkan
