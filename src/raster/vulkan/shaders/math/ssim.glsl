// What is averaged under the window, for a render's value and a photo's.
#ifndef MATH_SSIM
#define MATH_SSIM

vec4 ssim_inputs(vec2 values) { return vec4(values, dot(values, values), values.x * values.y); }

// SSIM's derivatives by the means x, squares and xy, then its value.
vec4 ssim_terms(vec4 means) {
  const float c1 = 0.01 * 0.01;
  const float c2 = 0.03 * 0.03;
  float x = means.x, y = means.y;
  float mean_squares = x * x + y * y;
  float luminance = 2 * x * y + c1;
  float contrast = 2 * (means.w - x * y) + c2;
  float luminance_norm = mean_squares + c1;
  float contrast_norm = means.z - mean_squares + c2;
  float scale = 1 / (luminance_norm * contrast_norm);
  float value = luminance * contrast * scale;
  return vec4(
      2 * scale * (y * (contrast - luminance) + x * value * (luminance_norm - contrast_norm)),
      -value * luminance_norm * scale, 2 * luminance * scale, value);
}

#endif
