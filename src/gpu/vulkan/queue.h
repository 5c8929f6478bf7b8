// One engine's work on a device, in order, and its transfers to and from the host.
#pragma once

#include <set>

#include "gpu/vulkan/recording.h"

namespace splat::vulkan {

class Queue {
 public:
  Queue(Gpu& gpu, const Memory& memory);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  [[nodiscard]] std::shared_ptr<Recording> record(Recording::Manner manner) {
    return std::make_shared<Recording>(pools_, manner);
  }
  // For commands that run once, ahead of whatever is added next.
  Recording& now();
  // Adds a piece of a recording to the next submission.
  void add(const std::shared_ptr<Recording>& recording, VkCommandBuffer piece);

  void submit();
  // Submits, and waits until everything is done.
  void finish();

  // The items are copied at once. Offsets count items too.
  template <class Item>
  void upload(const Buffer& to, std::span<const Item> items, size_t offset = 0) {
    upload_bytes(to, offset * sizeof(Item), std::as_bytes(items));
  }
  // Finishes.
  template <class Item>
  void download(std::span<Item> items, const Buffer& from, size_t offset = 0) {
    download_bytes(std::as_writable_bytes(items), from, offset * sizeof(Item));
  }

 private:
  void upload_bytes(const Buffer& to, size_t offset, std::span<const std::byte> bytes);
  void download_bytes(std::span<std::byte> bytes, const Buffer& from, size_t offset);
  // The offset of that much room in the staging buffer.
  size_t stage(size_t bytes);
  void close_now();
  VkResult wait();

  Pools pools_;
  Owned<VkFence> fence_;
  Buffer staging_;
  size_t staged_ = 0;
  size_t sets_in_use_ = 0;  // By commands that run once.
  bool busy_ = false;
  std::shared_ptr<Recording> now_;
  std::vector<VkCommandBuffer> next_;
  std::set<std::shared_ptr<Recording>> in_flight_;
};

}  // namespace splat::vulkan
