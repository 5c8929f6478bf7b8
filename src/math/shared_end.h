// Closes what math/shared.h opened.
#ifdef __cplusplus
}  // namespace splat

#undef real2
#undef real3
#undef real3x3
#undef vec2
#undef vec3
#undef GENERIC
#undef FORMULA
#undef REAL
#undef IN
#undef INOUT
#undef CAST
#endif
