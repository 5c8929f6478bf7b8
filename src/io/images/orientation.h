// The EXIF orientations that swap a photo's width and height. No other can be told from sizes.
#pragma once

#include <filesystem>

#include "scene/image.h"

namespace splat {

// The values are those of the EXIF tag.
enum class Turn : char { kNone = 1, kTranspose = 5, kRight = 6, kTransverse = 7, kLeft = 8 };

// How a JPEG asks to be turned. kNone for any other file.
Turn read_turn(const std::filesystem::path& path);

Photo turned(Photo photo, Turn turn);

}  // namespace splat
