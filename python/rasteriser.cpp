#include "binding.h"

namespace splat::v1 {

void bind_rasteriser(nb::module_& /*module*/) {}

}  // namespace splat::v1
