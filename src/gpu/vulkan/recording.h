// Commands, recorded to be submitted once or many times. Each sees all that earlier ones wrote,
// except as dispatch_indirect says.
#pragma once

#include "gpu/stage.h"
#include "gpu/vulkan/memory.h"

namespace splat::vulkan {

using Bindings = std::array<Buffer, kSlotCount>;

// Where one thread's recordings come from.
struct Pools {
  static constexpr uint32_t kMaxSets = 512;

  explicit Pools(Gpu& owner);

  Gpu& gpu;
  Owned<VkCommandPool> commands;
  Owned<VkDescriptorPool> sets;
};

class Recording {
 public:
  struct Manner {
    bool replayed = false;
    bool timed = false;
    bool piece_per_kernel = false;
  };

  // By the device's clock, in ticks.
  struct Span {
    Stage stage;
    uint64_t begin, end;
  };

  Recording(Pools& pools, Manner manner);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // For the kernels that follow. Slots may be empty if those do not use them.
  void bind(const Bindings& bindings);
  void dispatch(const Kernel& kernel, const Arguments& arguments, size_t workgroups);
  // With the grid at that offset in the control buffer. Until the next barrier(), only the buffers
  // of kernels show what it wrote, which saves each of a step's kernels some microseconds.
  void dispatch_indirect(const Kernel& kernel, const Arguments& arguments, size_t offset);
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t bytes);
  void zero(const Buffer& buffer);
  void barrier(bool for_host = false);

  void enter(Stage stage);
  // The next command starts a new piece. Pieces can be submitted apart.
  void cut();
  // Call `cut` first.
  [[nodiscard]] std::span<const VkCommandBuffer> pieces() const { return pieces_; }
  [[nodiscard]] size_t bind_count() const { return sets_.size(); }
  // Of the last run, once it is done.
  [[nodiscard]] std::vector<Span> spans() const;

 private:
  VkCommandBuffer open();
  VkCommandBuffer prepare(const Kernel& kernel, const Arguments& arguments);
  void end_span();

  Pools& pools_;
  Manner manner_;
  std::vector<VkCommandBuffer> pieces_;
  bool is_open_ = false;
  std::vector<VkDescriptorSet> sets_;
  VkBuffer control_ = nullptr;
  std::vector<Buffer> kept_;
  Owned<VkQueryPool> stamps_;
  std::vector<Stage> timed_stages_;
  Stage stage_ = Stage::project;
  bool in_span_ = false;
};

}  // namespace splat::vulkan
