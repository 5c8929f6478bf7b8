// The whole loss and its gradient in one kernel. A workgroup takes 32x24 pixels of one channel, and
// reads two window radii around them. It makes four blurs: the four means down and across, then
// SSIM's three derivatives across and down. In each, a thread slides along a strip in registers.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common/prelude.glsl"

#include "step/loss.glsl"

const int kRadius = kTaps / 2;
const int kInnerWidth = kLossWidth + 2 * kRadius;  // Where SSIM is needed.
const int kInnerHeight = kLossHeight + 2 * kRadius;
const int kOuterWidth = kLossWidth + 4 * kRadius;  // What is read.

// The lengths of the strips.
const int kRead = (kLossHeight + 4 * kRadius + 3) / 4;
const int kDown = (kInnerHeight + 3) / 4;
const int kAcross = (kInnerWidth + 6) / 7;
const int kBack = 8;
const int kLast = kLossWidth * kLossHeight / int(kThreads);
const int kLongest = 9;
const int kLongestRead = 11;

// Shared memory holds the inputs, then the columns' means, then the derivatives and their rows. It
// is laid out for the widest window. Rows have an odd length, so that neighbouring ones use
// different banks.
const int kRows = kLossHeight + kMaxSsimWindow - 1;
const int kColumnPitch = kLossWidth + 2 * (kMaxSsimWindow - 1) + 1;
const int kDerivativePitch = kLossWidth + kMaxSsimWindow;
const int kRowPitch = kLossWidth + 1;
shared float pool[3 * kRows * (kDerivativePitch + kRowPitch)];

#define INPUT(map, x, y) pool[2 * ((y) * kOuterWidth + (x)) + (map)]
#define COLUMN(map, x, y) pool[((map) * kRows + (y)) * kColumnPitch + (x)]
#define DERIVATIVE(map, x, y) pool[((map) * kRows + (y)) * kDerivativePitch + (x)]
#define ROW(map, x, y) pool[3 * kRows * kDerivativePitch + ((map) * kRows + (y)) * kRowPitch + (x)]

shared uint differs;

vec4 strip[kLongest];

void clear_strip() { UNROLL for (int i = 0; i < kLongest; ++i) strip[i] = vec4(0); }

// Output i of a strip is the weighted sum of inputs i to i + kTaps - 1.
void add_input(int index, vec4 values) {
  UNROLL for (int i = 0; i < kLongest; ++i) {
    int tap = index - i;
    if (tap >= 0 && tap < kTaps)
      strip[i] += window_weight(clamp(tap, 0, kMaxSsimWindow - 1)) * values;
  }
}

ivec2 corner;
uint channel;

// The thread's place when threads are laid out in rows of that length.
ivec2 own_cell(int length) { return ivec2(lane() % uint(length), lane() / uint(length)); }

// Gives whether the render differs from the photo anywhere.
bool read_inputs() {
  ivec2 top = own_cell(kOuterWidth) * ivec2(1, kRead);
  if (lane() == 0) differs = 0;
  barrier();
  if (top.y < 4 * kRead) {
    vec2 values[kLongestRead];
    ivec2 origin = corner - 2 * kRadius;
    if (contains(origin) && contains(origin + ivec2(kOuterWidth, 4 * kRead) - 1)) {
      UNROLL for (int i = 0; i < kRead; ++i) {
        values[i] = values_inside(place_of(origin + top) + i * frame.width, channel);
      }
    } else {
      UNROLL for (int i = 0; i < kRead; ++i) {
        values[i] = values_at(origin + top + ivec2(0, i), channel);
      }
    }
    uint bits = 0;
    UNROLL for (int i = 0; i < kRead; ++i) {
      INPUT(0, top.x, top.y + i) = values[i].x;
      INPUT(1, top.x, top.y + i) = values[i].y;
      bits |= floatBitsToUint(values[i].x) ^ floatBitsToUint(values[i].y);
    }
    if (bits != 0) atomicOr(differs, 1);
  }
  barrier();
  return differs != 0;
}

vec2 input_at(int x, int y) { return vec2(INPUT(0, x, y), INPUT(1, x, y)); }

// Inputs below the last row only reach means that are not kept.
void blur_down() {
  int x = own_cell(kOuterWidth).x;
  int first = own_cell(kOuterWidth).y * kDown;
  clear_strip();
  if (first < kInnerHeight) {
    UNROLL for (int i = 0; i < kDown + kTaps - 1; ++i) {
      add_input(i, ssim_inputs(input_at(x, first + i)));
    }
  }
  barrier();
  UNROLL for (int i = 0; i < kDown; ++i) {
    if (first + i >= kInnerHeight) continue;
    UNROLL for (int map = 0; map < 4; ++map) COLUMN(map, x, first + i) = strip[i][map];
  }
}

void blur_across() {
  int y = own_cell(kInnerHeight).x;
  int first = own_cell(kInnerHeight).y * kAcross;
  clear_strip();
  UNROLL for (int i = 0; i < kAcross + kTaps - 1; ++i) {
    int x = first + i;  // Past the row, it only reaches means that are not kept.
    add_input(i, vec4(COLUMN(0, x, y), COLUMN(1, x, y), COLUMN(2, x, y), COLUMN(3, x, y)));
  }
  barrier();
  UNROLL for (int i = 0; i < kAcross; ++i) {
    if (first + i >= kInnerWidth) continue;
    ivec2 at = ivec2(first + i, y) - kRadius;
    vec4 terms = mix(vec4(0, 0, 0, 1), ssim_terms(strip[i]), bvec4(contains(corner + at)));
    if (uint(at.x) < kLossWidth && uint(at.y) < kLossHeight) loss_share.z += 1 - terms.w;
    UNROLL for (int map = 0; map < 3; ++map) DERIVATIVE(map, first + i, y) = terms[map];
  }
}

void blur_back_across() {
  int y = own_cell(kInnerHeight).x;
  int first = own_cell(kInnerHeight).y * kBack;
  if (first >= kLossWidth) return;
  clear_strip();
  UNROLL for (int i = 0; i < kBack + kTaps - 1; ++i) {
    int x = first + i;
    add_input(i, vec4(DERIVATIVE(0, x, y), DERIVATIVE(1, x, y), DERIVATIVE(2, x, y), 0));
  }
  UNROLL for (int i = 0; i < kBack; ++i) {
    UNROLL for (int map = 0; map < 3; ++map) ROW(map, first + i, y) = strip[i][map];
  }
}

void main() {
  corner = ivec2(gl_WorkGroupID.xy) * ivec2(kLossWidth, kLossHeight);
  channel = gl_WorkGroupID.z;
  ivec2 own = own_cell(kLossWidth) * ivec2(1, kLast);
  if (!read_inputs()) {
    UNROLL for (int i = 0; i < kLast; ++i) {
      write_gradient(corner + own + ivec2(0, i), channel, vec2(0), vec3(0));
    }
    return;
  }
  vec2 values[kLast];
  UNROLL for (int i = 0; i < kLast; ++i) {
    values[i] = input_at(own.x + 2 * kRadius, own.y + 2 * kRadius + i);
  }
  blur_down();
  barrier();
  blur_across();
  barrier();
  blur_back_across();
  barrier();
  clear_strip();
  UNROLL for (int i = 0; i < kLast + kTaps - 1; ++i) {
    int y = own.y + i;
    add_input(i, vec4(ROW(0, own.x, y), ROW(1, own.x, y), ROW(2, own.x, y), 0));
  }
  UNROLL for (int i = 0; i < kLast; ++i) {
    write_gradient(corner + own + ivec2(0, i), channel, values[i], strip[i].xyz);
  }
  add_to_totals(kLossTotals, loss_share);
}
