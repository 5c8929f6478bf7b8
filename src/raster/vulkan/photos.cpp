#include "raster/vulkan/photos.h"

#include <algorithm>

namespace splat::vulkan {

Photos::Photos(Workspace& workspace, std::span<const View> views, bool cached) {
  workspace.release(kPhotoSlot, kPhotoSlot + 1);
  if (!cached) {
    size_t largest = 0;
    for (const View& view : views) {
      largest = std::max(largest, photo_bytes({&view, 1}));
      streamed_.push_back(view.photo);
    }
    workspace.hold(kPhotoSlot, largest);
    return;
  }
  const Buffer all = workspace.hold(kPhotoSlot, photo_bytes(views));
  uint32_t start = 0;
  for (const View& view : views) {
    starts_.push_back(start);
    workspace.queue.upload<Rgba8>(all, view.photo->pixels, start);
    start += view.photo->pixels.size();
  }
  workspace.queue.finish();
}

void Photos::deliver(Workspace& workspace, int view) const {
  workspace.queue.upload<Rgba8>(workspace[kPhotoSlot], streamed_[view]->pixels);
}

}  // namespace splat::vulkan
