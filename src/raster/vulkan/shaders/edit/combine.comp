// arguments.code is an Operation, and arguments.numbers stand in for absent arrays.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "edit/operands.glsl"

OPERAND(0) writeonly Results { float results[]; };
OPERAND(1) readonly Left { float left[]; };
OPERAND(2) readonly Right { float right[]; };

// GLSL defines pow only for a positive base.
float power(float a, float b) {
  if (b == 0) return 1;
  if (a == 0) return b > 0 ? 0 : uintBitsToFloat(0x7f800000u);
  if (a < 0 && fract(b) != 0) return uintBitsToFloat(0x7fc00000u);
  return (a < 0 && fract(b / 2) != 0 ? -1 : 1) * pow(abs(a), b);
}

float operate(float a, float b) {
  switch (arguments.code) {
    case 0:
      return a + b;
    case 1:
      return a - b;
    case 2:
      return a * b;
    case 3:
      return b == 0 ? 0 : a / b;
    case 4:
      return a < b ? b : a;
    case 5:
      return power(a, b);
    case 6:
      return float(a < b);
  }
  return float(a > b);
}

void main() {
  if (item() >= arguments.count) return;
  results[item()] = operate(ITEM(1, left, item(), arguments.numbers.x),
                            ITEM(2, right, item(), arguments.numbers.y));
}
