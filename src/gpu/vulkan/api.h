// Vulkan's functions, which volk finds at run time, and what goes with every call of them.
#pragma once

#include <volk.h>

#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "splat/error.h"

namespace splat::vulkan {

// A failure that other programs can cause by using the device or its memory.
class Busy : public Error {
 public:
  using Error::Error;
};

// Throws Error unless the result is a success. `action` completes "the GPU failed while".
void check(VkResult result, std::string_view action);

// Keeps a validation layer's message, which makes the next `check` on this thread throw.
void report_fault(std::string_view message);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

// Calls a pair of functions such as vkCreateFence and vkDestroyFence.
template <class Info, class Handle, class Destroy>
Owned<Handle> create(VkDevice device,
                     VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                     Destroy destroy, const Info& info, std::string_view action = "starting") {
  Handle handle = nullptr;
  check(make(device, &info, nullptr, &handle), action);
  return {handle, [device, destroy](Handle old) { destroy(device, old, nullptr); }};
}

// Calls a function that takes a count and an array twice: for the count, then for the items.
template <class Item, class Function, class... Leading>
std::vector<Item> list_of(Function function, Leading... leading) {
  uint32_t count = 0;
  function(leading..., &count, nullptr);
  std::vector<Item> items(count);
  if (count > 0) function(leading..., &count, items.data());
  items.resize(count);
  return items;
}

bool lists(const std::vector<VkExtensionProperties>& extensions, std::string_view name);

}  // namespace splat::vulkan
