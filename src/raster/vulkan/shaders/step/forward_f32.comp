#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#define Pair vec2
#include "step/blend.glsl"
