// Choosing among a kernel's variants.
#pragma once

#include <type_traits>

#include "raster/selection.h"

namespace splat::cuda {

// Calls `action` with std::true_type or std::false_type.
template <class Action>
void with_flag(bool flag, const Action& action) {
  if (flag) {
    action(std::true_type{});
  } else {
    action(std::false_type{});
  }
}

}  // namespace splat::cuda
