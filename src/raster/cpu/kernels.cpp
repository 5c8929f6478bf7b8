// Highway compiles this file, and so the files under kernels/, once for each instruction set.
#include "raster/cpu/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>

#include "math/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "raster/cpu/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// Each may use those before it.
// clang-format off
#include "raster/cpu/kernels/lanes.h"
#include "raster/cpu/kernels/rows.h"
#include "raster/cpu/kernels/project.h"
#include "raster/cpu/kernels/coverage.h"
#include "raster/cpu/kernels/tile.h"
#include "raster/cpu/kernels/blend.h"
#include "raster/cpu/kernels/medians.h"
#include "raster/cpu/kernels/unwind.h"
#include "raster/cpu/kernels/loss.h"
#include "raster/cpu/kernels/gradients.h"
#include "raster/cpu/kernels/update.h"
// clang-format on

namespace splat::cpu::HWY_NAMESPACE {
namespace {

const Kernels* table() {
  static const Kernels all{HWY_TARGET,      project_batch, emit_pairs,  blend_tile,
                           tile_medians,    patch_loss,    unwind_tile, batch_pose_gradient,
                           batch_gradients, update_batch};
  return &all;
}

}  // namespace
}  // namespace splat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat::cpu {

HWY_EXPORT(table);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(table)(); }

}  // namespace splat::cpu
#endif
