#include "gpu/vulkan/recording.h"

#include "splat/error.h"

namespace splat::vulkan {
namespace {

constexpr std::string_view kAction = "recording commands";
constexpr uint32_t kMaxStamps = 64;
constexpr size_t kLongestRow = 65535;  // Of workgroups.

}  // namespace

Pools::Pools(Gpu& owner) : gpu(owner) {
  commands = create(gpu.device(), vkCreateCommandPool, vkDestroyCommandPool,
                    {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                     .queueFamilyIndex = gpu.adapter().queue_family});
  const std::array<VkDescriptorPoolSize, 2> sizes{
      {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kMaxSets},
       {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMaxSets * (kSlotCount - 1)}}};
  sets = create(gpu.device(), vkCreateDescriptorPool, vkDestroyDescriptorPool,
                {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                 .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT,
                 .maxSets = kMaxSets,
                 .poolSizeCount = sizes.size(),
                 .pPoolSizes = sizes.data()});
}

Recording::Recording(Pools& pools, Manner manner) : pools_(pools), manner_(manner) {
  if (!manner.timed) return;
  const Adapter& adapter = pools.gpu.adapter();
  if (adapter.tick_seconds == 0) throw Error(adapter.device.name + " has no clock to time stages");
  stamps_ = create(pools.gpu.device(), vkCreateQueryPool, vkDestroyQueryPool,
                   {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                    .queryType = VK_QUERY_TYPE_TIMESTAMP,
                    .queryCount = kMaxStamps},
                   kAction);
}

Recording::~Recording() {
  VkDevice device = pools_.gpu.device();
  if (!pieces_.empty()) {
    vkFreeCommandBuffers(device, pools_.commands.get(), pieces_.size(), pieces_.data());
  }
  if (!sets_.empty()) vkFreeDescriptorSets(device, pools_.sets.get(), sets_.size(), sets_.data());
}

VkCommandBuffer Recording::open() {
  if (is_open_) return pieces_.back();
  const VkCommandBufferAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pools_.commands.get(),
                                           .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           .commandBufferCount = 1};
  VkCommandBuffer piece = nullptr;
  check(vkAllocateCommandBuffers(pools_.gpu.device(), &wanted, &piece), kAction);
  pieces_.push_back(piece);
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  begin.flags = manner_.replayed ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                 : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(vkBeginCommandBuffer(piece, &begin), kAction);
  is_open_ = true;
  if (stamps_ && pieces_.size() == 1) vkCmdResetQueryPool(piece, stamps_.get(), 0, kMaxStamps);
  return piece;
}

void Recording::cut() {
  if (!is_open_) return;
  end_span();
  is_open_ = false;
  check(vkEndCommandBuffer(pieces_.back()), kAction);
}

void Recording::bind(const Bindings& bindings) {
  VkDescriptorSetLayout layout = pools_.gpu.set_layout();
  const VkDescriptorSetAllocateInfo wanted{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = pools_.sets.get(),
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = &layout};
  VkDescriptorSet set = nullptr;
  check(vkAllocateDescriptorSets(pools_.gpu.device(), &wanted, &set), kAction);
  sets_.push_back(set);
  control_ = bindings[kControlSlot]->handle.get();

  std::array<VkDescriptorBufferInfo, kSlotCount> buffers{};
  std::array<VkWriteDescriptorSet, kSlotCount> writes{};
  for (uint32_t slot = 0; slot < kSlotCount; ++slot) {
    // A shader may name a slot on a branch that it does not take, so none stays unwritten.
    if (bindings[slot]) kept_.push_back(bindings[slot]);
    buffers[slot] = {bindings[slot] ? bindings[slot]->handle.get() : control_, 0, VK_WHOLE_SIZE};
    writes[slot] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                    .dstSet = set,
                    .dstBinding = slot,
                    .descriptorCount = 1,
                    .descriptorType = type_of_slot(slot),
                    .pBufferInfo = &buffers[slot]};
  }
  vkUpdateDescriptorSets(pools_.gpu.device(), kSlotCount, writes.data(), 0, nullptr);
}

VkCommandBuffer Recording::prepare(const Kernel& kernel, const Arguments& arguments) {
  Gpu& gpu = pools_.gpu;
  VkPipeline pipeline = gpu.pipeline(kernel);
  VkCommandBuffer piece = open();
  if (stamps_ && !in_span_) {
    vkCmdWriteTimestamp(piece, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_.get(),
                        2 * timed_stages_.size());
    timed_stages_.push_back(stage_);
    in_span_ = true;
  }
  vkCmdBindPipeline(piece, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(piece, VK_PIPELINE_BIND_POINT_COMPUTE, gpu.layout(), 0, 1, &sets_.back(),
                          0, nullptr);
  vkCmdPushConstants(piece, gpu.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(arguments),
                     &arguments);
  return piece;
}

void Recording::dispatch(const Kernel& kernel, const Arguments& arguments, size_t workgroups) {
  if (workgroups == 0) return;
  const size_t rows = divide_up(workgroups, kLongestRow);
  vkCmdDispatch(prepare(kernel, arguments), divide_up(workgroups, rows), rows, 1);
  barrier();
  if (manner_.piece_per_kernel) cut();
}

void Recording::dispatch_indirect(const Kernel& kernel, const Arguments& arguments, size_t offset) {
  vkCmdDispatchIndirect(prepare(kernel, arguments), control_, offset);
  constexpr VkPipelineStageFlags kKernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  vkCmdPipelineBarrier(open(), kKernels, kKernels, 0, 1, &written, 0, nullptr, 0, nullptr);
  if (manner_.piece_per_kernel) cut();
}

void Recording::copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
                     size_t bytes) {
  if (bytes == 0) return;
  kept_.insert(kept_.end(), {to, from});
  const VkBufferCopy region{from_offset, to_offset, bytes};
  vkCmdCopyBuffer(open(), from->handle.get(), to->handle.get(), 1, &region);
  barrier(to->mapped != nullptr);
}

void Recording::zero(const Buffer& buffer) {
  kept_.push_back(buffer);
  vkCmdFillBuffer(open(), buffer->handle.get(), 0, VK_WHOLE_SIZE, 0);
  barrier();
}

void Recording::barrier(bool for_host) {
  constexpr VkPipelineStageFlags kStages = VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT |
                                           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT |
                                           VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags kReads = VK_ACCESS_INDIRECT_COMMAND_READ_BIT |
                                   VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT |
                                   VK_ACCESS_TRANSFER_READ_BIT;
  VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, kWrites | kReads};
  VkPipelineStageFlags later = kStages;
  if (for_host) {
    all.dstAccessMask |= VK_ACCESS_HOST_READ_BIT;
    later |= VK_PIPELINE_STAGE_HOST_BIT;
  }
  vkCmdPipelineBarrier(open(), kStages, later, 0, 1, &all, 0, nullptr, 0, nullptr);
}

void Recording::enter(Stage stage) {
  end_span();
  stage_ = stage;
}

void Recording::end_span() {
  if (!in_span_) return;
  vkCmdWriteTimestamp(pieces_.back(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_.get(),
                      2 * timed_stages_.size() - 1);
  in_span_ = false;
}

std::vector<Recording::Span> Recording::spans() const {
  std::vector<uint64_t> ticks(2 * timed_stages_.size());
  check(vkGetQueryPoolResults(pools_.gpu.device(), stamps_.get(), 0, ticks.size(),
                              ticks.size() * sizeof(uint64_t), ticks.data(), sizeof(uint64_t),
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "reading its clock");
  std::vector<Span> all;
  all.reserve(timed_stages_.size());
  for (const Stage stage : timed_stages_) {
    all.push_back({stage, ticks[2 * all.size()], ticks[2 * all.size() + 1]});
  }
  return all;
}

}  // namespace splat::vulkan
