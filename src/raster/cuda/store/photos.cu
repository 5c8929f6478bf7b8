#include "raster/cuda/store/photos.cuh"

namespace splat::cuda {

Photos::Photos(Memory& memory, Queue& queue, std::span<const View> views, bool cached) {
  for (const View& view : views) {
    starts_.push_back(starts_.back() + view.photo->pixels.size());
    slot_pixels_ = std::max(slot_pixels_, view.photo->pixels.size());
  }
  if (cached) {
    device_ = memory.allocate<Rgba8>(starts_.back());
    for (size_t i = 0; i < views.size(); ++i) {
      queue.upload(device_.get() + starts_[i], views[i].photo->pixels.data(),
                   views[i].photo->pixels.size());
    }
    queue.wait();
    return;
  }
  device_ = memory.allocate<Rgba8>(kRingBatches * kStepsPerBatch * slot_pixels_);
  host_ = make_pinned<Rgba8>(starts_.back());
  for (size_t i = 0; i < views.size(); ++i) {
    std::ranges::copy(views[i].photo->pixels, host_.get() + starts_[i]);
  }
  copies_ = make_stream();
  delivered_ = make_event();
  for (Event& event : started_) event = make_event();
}

const Rgba8* Photos::locate(int view, size_t position) const {
  return host_ ? slot(position) : device_.get() + starts_[view];
}

void Photos::deliver(Queue& queue, std::span<const Step> batch, size_t position) {
  if (!host_) return;
  constexpr std::string_view kAction = "streaming photos";
  // These slots were last used kRingBatches ago, by a batch that is done once its successor starts.
  const size_t number = position / kStepsPerBatch;
  check(cudaEventRecord(started_[number % kRingBatches].get(), queue.stream()), kAction);
  check(cudaStreamWaitEvent(copies_.get(), started_[(number + 1) % kRingBatches].get()), kAction);
  for (const Step& step : batch) {
    const size_t start = starts_[step.view];
    const size_t bytes = (starts_[step.view + 1] - start) * sizeof(Rgba8);
    check(cudaMemcpyAsync(slot(position++), host_.get() + start, bytes, cudaMemcpyHostToDevice,
                          copies_.get()),
          kAction);
  }
  check(cudaEventRecord(delivered_.get(), copies_.get()), kAction);
  check(cudaStreamWaitEvent(queue.stream(), delivered_.get()), kAction);
}

}  // namespace splat::cuda
