// The files in this folder follow their namesakes in src/math, which explain the formulas.
#ifndef MATH_GEOMETRY
#define MATH_GEOMETRY

// Quaternions are (w, x, y, z).
struct Geometry {
  vec3 mean;
  vec3 log_scale;
  vec4 rotation;
  float opacity_logit;
};

float inverse_length(vec4 q) {
  float squared = dot(q, q);
  return squared > 1e-30 ? inversesqrt(squared) : 0;
}

mat3 rotation_matrix(vec4 raw) {
  vec4 q = inverse_length(raw) * raw;
  float w = q[0], x = q[1], y = q[2], z = q[3];
  return transpose(mat3(1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y),
                        2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x),
                        2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)));
}

vec4 rotation_matrix_backward(vec4 raw, mat3 grad) {
  float scale = inverse_length(raw);
  vec4 q = scale * raw;
  float w = q[0], x = q[1], y = q[2], z = q[3];
  mat3 g = transpose(grad);  // Indexed by row first.
  vec3 skew = vec3(g[2].y - g[1].z, g[0].z - g[2].x, g[1].x - g[0].y);
  float xy = g[0].y + g[1].x, xz = g[0].z + g[2].x, yz = g[1].z + g[2].y;
  vec4 unit = vec4(dot(q.yzw, skew), w * skew.x + y * xy + z * xz - 2 * x * (g[1].y + g[2].z),
                   w * skew.y + x * xy + z * yz - 2 * y * (g[0].x + g[2].z),
                   w * skew.z + x * xz + y * yz - 2 * z * (g[0].x + g[1].y));
  return 2 * scale * (unit - dot(unit, q) * q);
}

#endif
