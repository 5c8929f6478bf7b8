#pragma once

#include <filesystem>

namespace splat {
namespace fs = std::filesystem;
}
