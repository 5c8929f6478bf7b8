// The model formats, and one more: a web page that holds the scene and its renderer.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "viewer/staging.h"

namespace splat::viewer {

inline constexpr std::array<std::string_view, 7> kFormats{
    "ply", "compressed.ply", "splat", "spz", "sog", "glb", "html"};

struct Encoded {
  std::string bytes;
  std::vector<std::string> warnings;  // Neither these nor errors name a file.
};

// `format` is one of kFormats.
Encoded encode(Splats splats, std::string_view format, const Staging& staging);

bool is_html(const std::filesystem::path& path);

// Gives warnings, as write_model does.
std::vector<std::string> write_html(const std::filesystem::path& path, const Splats& splats,
                                    const Staging& staging);

}  // namespace splat::viewer
