#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace splat {

// The parts of a step that are timed.
enum class Stage : uint8_t { project, bin, sort, blend, loss, blend_backward, update };
inline constexpr std::array<std::string_view, 7> kStageNames{
    "project", "bin", "sort", "blend", "loss", "blend_backward", "update"};

}  // namespace splat
