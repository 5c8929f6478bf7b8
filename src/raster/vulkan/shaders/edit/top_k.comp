// Pass 0 makes keys that sort the highest positive score first. Pass 1 marks the first
// arguments.first of the sorted keys.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"

OPERAND(0) Keys { uint keys[]; };
OPERAND(1) readonly Scores { float scores[]; };
OPERAND(2) readonly Order { uint order[]; };
OPERAND(3) writeonly Results { float results[]; };

const uint kUnranked = 0xffffffffu;

void main() {
  if (item() >= arguments.count) return;
  if (kPass == 0) {
    float score = ITEM(1, scores, item(), 0);
    keys[item()] = is_positive(score) ? ~floatBitsToUint(score) : kUnranked;
  } else {
    results[order[item()]] = float(item() < arguments.first && keys[item()] != kUnranked);
  }
}
