#ifndef MATH_STANDARD
#define MATH_STANDARD

const float kScreenBlur = 0.3;
const float kMinAlpha = 1.0 / 255;
const float kLog2MinAlpha = -7.99435344;
const float kMaxAlpha = 0.99;
const float kMinTransmittance = 1e-4;
const float kNearPlane = 0.01;
const float kNearShare = 0.25;
const float kFrustumMargin = 0.15;
const uint kTileSize = 16;

#endif
