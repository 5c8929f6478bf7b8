// An edit, but for moving the rows. Pass 0 sizes each splat's family, to be scanned. Pass 1 names
// the parent of each new splat. Pass 2 shapes the new splats, each so far a copy of its parent.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/random.glsl"
#include "common/tables.glsl"
#include "edit/operands.glsl"
#include "edit/scanned.glsl"
#include "edit/share.glsl"

OPERAND(2) Parents { uint parents[]; };
OPERAND(3) readonly Drop { float drop[]; };
OPERAND(4) readonly Clone { float clone[]; };
OPERAND(5) readonly Split { float split[]; };
OPERAND(6) readonly Bisect { float bisect[]; };
OPERAND(7) readonly Share { float share[]; };

Family family_at(uint splat) {
  return family_of(Fate(ITEM(3, drop, splat, 0), ITEM(4, clone, splat, 0), ITEM(5, split, splat, 0),
                        ITEM(6, bisect, splat, 0), ITEM(7, share, splat, 0)));
}

void main() {
  if (item() >= arguments.count) return;
  if (kPass == 0) {
    within[item()] = family_at(item()).size;
  } else if (kPass == 1) {
    Family family = family_at(item());
    uint first = start_of(item()).x;
    for (uint child = 0; child < family.size; ++child) {
      parents[first + child] = item() | (inherits_moments(family, child) ? 0 : kFreshMoments);
    }
  } else if ((parents[item()] & kFreshMoments) != 0) {
    uint parent = parents[item()] & ~kFreshMoments;
    Core core = load_core(kParameters, item());
    core.geometry = child_of(core.geometry, family_at(parent), item() - start_of(parent).x,
                             random_at(arguments.random, parent));
    store_core(kParameters, item(), core);
  }
}
