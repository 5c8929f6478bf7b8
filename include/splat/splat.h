// The C++ API. Link with splat::splat, from find_package(splat).
#pragma once

#include "splat/v1.h"

namespace splat {
using namespace v1;
}
