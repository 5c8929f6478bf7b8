// Converts between the plain table and the rows of table arguments.code from arguments.first on:
// pass 0 into that table, and pass 1 out of it.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"

void main() {
  if (item() >= arguments.count) return;
  uint splat = arguments.first + item();
  for (uint group = 0; group < group_count(kPlain); ++group) {
    bool kept = group < group_count(arguments.code);
    if (kPass == 1) {
      Group values = kept ? load_group(arguments.code, splat, group) : kZeros;
      store_group(kPlain, item(), group, values, kToNearest);
    } else if (kept) {
      store_group(arguments.code, splat, group, load_group(kPlain, item(), group), kToNearest);
    }
  }
}
