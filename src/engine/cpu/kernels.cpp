// Highway compiles this file, and so the files under kernels/, once for each instruction set.
#include "engine/cpu/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <memory>
#include <numbers>

#include "math/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
// Only after that.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// Each may use those before it.
// clang-format off
#include "engine/cpu/kernels/lanes.h"
#include "engine/cpu/kernels/rows.h"
#include "engine/cpu/kernels/project.h"
#include "engine/cpu/kernels/coverage.h"
#include "engine/cpu/kernels/tile.h"
#include "engine/cpu/kernels/blend.h"
#include "engine/cpu/kernels/unwind.h"
#include "engine/cpu/kernels/loss.h"
#include "engine/cpu/kernels/gradients.h"
#include "engine/cpu/kernels/update.h"
// clang-format on

namespace splat::cpu::HWY_NAMESPACE {
namespace {

const Kernels* table() {
  static const Kernels all{HWY_TARGET,          project_batch,   emit_pairs,
                           blend_tile,          patch_loss,      unwind_tile,
                           batch_pose_gradient, batch_gradients, update_batch};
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
