#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>

namespace splat::vulkan {

// The compiled shaders, by the names of their files without the extension.
const std::map<std::string_view, std::span<const uint32_t>>& embedded_shaders();

}  // namespace splat::vulkan
