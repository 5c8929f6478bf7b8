#include "base/parallel.h"
#include "data/photo_source.h"
#include "raster/cuda/store/photos.cuh"

namespace splat::cuda {

Photos::Photos(Card& card, std::span<const View> views, bool resident) : views_(views) {
  if (resident) {
    device_ = card.memory.allocate<Rgba8>(photo_bytes(views) / sizeof(Rgba8));
    for (const View& view : views) {
      // From memory that is not pinned, a copy has left its source when the call returns.
      card.queue.upload(device_.get() + starts_.back(), view.pixels().photo->pixels.data(),
                        view.pixel_count());
      starts_.push_back(starts_.back() + view.pixel_count());
    }
    card.queue.wait();
    return;
  }
  slot_pixels_ = most_pixels(views);
  device_ = card.memory.allocate<Rgba8>(streamed_bytes(views) / sizeof(Rgba8));
  host_ = make_pinned<Rgba8>(kRingBatches * kStepsPerBatch * slot_pixels_);
  at_once_ = photos_at_once(views);
  copies_ = make_stream();
  std::ranges::generate(delivered_, make_event);
  std::ranges::generate(started_, make_event);
}

size_t Photos::streamed_bytes(std::span<const View> views) {
  return kDeviceBatches * kStepsPerBatch * most_pixels(views) * sizeof(Rgba8);
}

const Rgba8* Photos::locate(int view, size_t position) const {
  return device_.get() + (host_ ? slot(position, kDeviceBatches) : starts_[view]);
}

void Photos::deliver(Queue& queue, std::span<const Task> batch, size_t position) {
  if (!host_) return;
  constexpr std::string_view kAction = "streaming photos";
  const size_t number = position / kStepsPerBatch;
  cudaEvent_t delivered = delivered_[number % kRingBatches].get();
  check(cudaEventSynchronize(delivered), kAction);
  const size_t grain = divide_up(kStepsPerBatch, at_once_);
  parallel_each(batch.size(), grain, [&](size_t i) {
    std::ranges::copy(views_[batch[i].step.view].pixels().photo->pixels,
                      host_.get() + slot(position + i, kRingBatches));
  });

  // The device's slots were last used kDeviceBatches ago, by a batch that is done once its
  // successor starts.
  const size_t successor = (number + kRingBatches + 1 - kDeviceBatches) % kRingBatches;
  check(cudaEventRecord(started_[number % kRingBatches].get(), queue.stream()), kAction);
  check(cudaStreamWaitEvent(copies_.get(), started_[successor].get()), kAction);
  for (size_t i = 0; i < batch.size(); ++i) {
    check(cudaMemcpyAsync(device_.get() + slot(position + i, kDeviceBatches),
                          host_.get() + slot(position + i, kRingBatches),
                          views_[batch[i].step.view].pixel_count() * sizeof(Rgba8),
                          cudaMemcpyHostToDevice, copies_.get()),
          kAction);
  }
  check(cudaEventRecord(delivered, copies_.get()), kAction);
  check(cudaStreamWaitEvent(queue.stream(), delivered), kAction);
}

}  // namespace splat::cuda
