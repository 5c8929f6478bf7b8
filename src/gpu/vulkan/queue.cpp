#include "gpu/vulkan/queue.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace splat::vulkan {
namespace {

constexpr size_t kStagingBytes = size_t{32} << 20U;
// Few enough kernels of an edit to a submission for a watchdog, at any number of splats.
constexpr size_t kKernelsPerSubmission = 8;

}  // namespace

Queue::Queue(Gpu& gpu, const Memory& memory)
    : pools_(gpu),
      fence_(create(gpu.device(), vkCreateFence, vkDestroyFence,
                    {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})),
      staging_(memory.on_host(kStagingBytes)) {}

Queue::~Queue() { wait(); }

Recording& Queue::now() {
  if (now_ && now_->bind_count() >= kKernelsPerSubmission) submit();
  if (sets_in_use_ >= Pools::kMaxSets / 2) finish();
  if (!now_) now_ = record({});
  return *now_;
}

void Queue::close_now() {
  if (!now_) return;
  const std::shared_ptr<Recording> closed = std::move(now_);
  closed->cut();
  sets_in_use_ += closed->bind_count();
  in_flight_.insert(closed);
  next_.insert(next_.end(), closed->pieces().begin(), closed->pieces().end());
}

void Queue::add(const std::shared_ptr<Recording>& recording, VkCommandBuffer piece) {
  close_now();
  in_flight_.insert(recording);
  next_.push_back(piece);
}

void Queue::submit() {
  close_now();
  if (next_.empty()) return;
  busy_ = true;
  check(pools_.gpu.submit(std::exchange(next_, {}), nullptr), "taking work");
}

VkResult Queue::wait() {
  if (!std::exchange(busy_, false)) return VK_SUCCESS;
  VkDevice device = pools_.gpu.device();
  VkFence fence = fence_.get();
  VkResult result = pools_.gpu.submit({}, fence);
  if (result == VK_SUCCESS) result = vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX);
  return result == VK_SUCCESS ? vkResetFences(device, 1, &fence) : result;
}

void Queue::finish() {
  submit();
  check(wait(), "working");
  in_flight_.clear();
  staged_ = sets_in_use_ = 0;
}

size_t Queue::stage(size_t bytes) {
  if (staged_ + bytes > kStagingBytes) finish();
  now();  // It may finish, which frees the staging buffer.
  return std::exchange(staged_, staged_ + divide_up(bytes, sizeof(uvec4)) * sizeof(uvec4));
}

void Queue::upload_bytes(const Buffer& to, size_t offset, std::span<const std::byte> bytes) {
  for (size_t done = 0; done < bytes.size(); done += kStagingBytes) {
    const size_t size = std::min(bytes.size() - done, kStagingBytes);
    const size_t at = stage(size);
    std::memcpy(staging_->mapped + at, &bytes[done], size);
    now_->copy(to, offset + done, staging_, at, size);
  }
}

void Queue::download_bytes(std::span<std::byte> bytes, const Buffer& from, size_t offset) {
  for (size_t done = 0; done < bytes.size(); done += kStagingBytes) {
    const size_t size = std::min(bytes.size() - done, kStagingBytes);
    const size_t at = stage(size);
    now_->copy(staging_, at, from, offset + done, size);
    finish();
    std::memcpy(&bytes[done], staging_->mapped + at, size);
  }
}

}  // namespace splat::vulkan
