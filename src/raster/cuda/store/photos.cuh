// The views' photos, as RGBA8: all on the device, or streamed through a ring of slots.
#pragma once

#include <span>
#include <vector>

#include "gpu/cuda/queue.cuh"
#include "raster/executor.h"

namespace splat::cuda {

// Steps are submitted this many at a time: one graph, and one delivery of streamed photos.
inline constexpr size_t kStepsPerBatch = 5;

class Photos {
 public:
  Photos() = default;
  Photos(Card& card, std::span<const View> views, bool resident);

  // What the ring takes on the device.
  static size_t streamed_bytes(std::span<const View> views);
  [[nodiscard]] size_t device_bytes() const { return bytes_of(device_); }
  // Where the step at `position` in a run will find its photo.
  [[nodiscard]] const Rgba8* locate(int view, size_t position) const;
  // Call before submitting the batch that starts at `position`.
  void deliver(Queue& queue, std::span<const Task> batch, size_t position);

 private:
  static constexpr size_t kRingBatches = 3;    // On the host, which may run further ahead.
  static constexpr size_t kDeviceBatches = 2;  // One arrives while the other is in use.

  [[nodiscard]] size_t slot(size_t position, size_t batches) const {
    return position % (batches * kStepsPerBatch) * slot_pixels_;
  }

  std::span<const View> views_;
  std::vector<size_t> starts_{0};  // Of each resident photo among all pixels, then the total.
  Buffer<Rgba8> device_;
  Pinned<Rgba8> host_;  // A ring of those on the way. Null if the photos are resident.
  size_t slot_pixels_ = 0;
  size_t at_once_ = 1;
  Stream copies_;
  std::array<Event, kRingBatches> delivered_;
  std::array<Event, kRingBatches> started_;  // Passed when every earlier batch is done.
};

}  // namespace splat::cuda
