// Copies each new splat's row of table arguments.code from its parent's, into the scratch buffer.
// In place of the plain table, it takes the statistics.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "common/tables.glsl"
#include "edit/operands.glsl"

BUFFER(kStatisticsSlot) readonly Statistics { uvec4 statistics[]; };
OPERAND(0) readonly Parents { uint parents[]; };

void main() {
  if (item() >= arguments.count) return;
  uint table = arguments.code;
  uint parent = parents[item()] & ~kFreshMoments;
  if (table == kPlain) {
    plain_cells[2 * item()] = statistics[2 * parent];
    plain_cells[2 * item() + 1] = statistics[2 * parent + 1];
    return;
  }
  bool fresh = table != kParameters && parents[item()] != parent;
  for (uint column = 0; column < column_count(table); ++column) {
    plain_cells[cell_of(table, item(), column)] =
        fresh ? uvec4(0) : load_cell(table, cell_of(table, parent, column));
  }
}
