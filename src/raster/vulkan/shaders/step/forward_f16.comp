// Colours are summed in half precision, both of a thread's pixels in one instruction.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "common/prelude.glsl"

#define Pair f16vec2
#include "step/blend.glsl"
