find_package(hwy CONFIG REQUIRED)
find_package(nanoflann REQUIRED)

splat_module(train RECURSE DEPENDS splat_data splat_raster nanoflann::nanoflann
  TEST_DEPENDS splat_run)
target_link_libraries(splat_train PRIVATE hwy::hwy)
# The kernel needs vectors of a known size, so Arm processors with SVE run NEON.
set_source_files_properties(scoring/convolution.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
