find_package(hwy CONFIG REQUIRED)
find_package(nanoflann REQUIRED)

splat_module(train RECURSE DEPENDS splat_data splat_raster nanoflann::nanoflann
  TEST_DEPENDS splat_run)
target_link_libraries(splat_train PRIVATE hwy::hwy)
set_source_files_properties(scoring/convolution.cpp stereo/sweep.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS "${SPLAT_FIXED_VECTORS}")
# So that every instruction set finds the same depths.
set_source_files_properties(stereo/sweep.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
