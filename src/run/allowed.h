// The values that the jobs' options take. All of it throws UsageError, and names the option as the
// program spells it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "math/sh.h"

namespace splat {

template <class Number>
struct Allowed {
  std::string_view option;
  Number low, high;

  [[nodiscard]] Number parse(std::string_view text) const;
  void check(std::optional<Number> value) const;
};

inline constexpr Allowed<int> kStopAt{"--stop-at", 0, 100'000'000};
inline constexpr Allowed<int> kBlockCount{"--count", 1, 1000};  // Slurm's usual limit on an array.
inline constexpr Allowed<int> kBlockIndex{"--index", 0, kBlockCount.high - 1};
inline constexpr Allowed<int> kPort{"--port", 0, 65535};
inline constexpr Allowed<int> kFrames{"--frames", 1, 10000};
inline constexpr Allowed<double> kFps{"--fps", 1, 240};
inline constexpr Allowed<int> kKeptDegree{"--sh-degree", 0, kMaxShDegree};
inline constexpr Allowed<double> kMinOpacity{"--min-opacity", 0, 1};
inline constexpr Allowed<double> kScale{"--scale", 0.0001, 10000};
inline constexpr Allowed<double> kRadius{"--radius", 1e-6, 1e9};
inline constexpr Allowed<double> kHeight{"--height", -1e9, 1e9};
inline constexpr Allowed<int> kFaces{"--faces", 100, 500'000'000};
inline constexpr Allowed<double> kVoxel{"--voxel", 1e-9, 1e9};
inline constexpr Allowed<int> kFormatVersion{"--format-version", 1, 99};
inline constexpr Allowed<int> kSampleWidth{"--width", 32, 4096};
inline constexpr Allowed<int> kSampleViews{"--views", 2, 100'000};

inline constexpr std::array<std::string_view, 3> kSplitNames{"val", "test", "train"};
inline constexpr std::array<std::string_view, 6> kAxisNames{"x", "y", "z", "-x", "-y", "-z"};
inline constexpr std::array<std::string_view, 3> kPictureFormats{"png", "jpg", "npy"};
inline constexpr std::array<std::string_view, 2> kSpzAxesNames{"rdf", "rub"};
inline constexpr std::array<std::string_view, 2> kSolverNames{"splat", "colmap"};
inline constexpr std::array<std::string_view, 3> kSceneNames{"toys", "outdoor", "town"};
inline constexpr std::array<std::string_view, 5> kNuisanceNames{"exposure", "vignetting",
                                                                "passers-by", "pose-noise", "all"};

// The name that `value` is, in any case. An empty value stays so.
std::string one_of(std::string_view option, const std::string& value,
                   std::span<const std::string_view> names);

void require_given(bool is_given, std::string_view name);

// One of kAxisNames.
Vec3d axis_named(std::string_view name);

}  // namespace splat
