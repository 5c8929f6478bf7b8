find_package(hwy CONFIG REQUIRED)
find_package(nanoflann REQUIRED)
splat_module(matching RECURSE DEPENDS splat_data splat_gpu TEST_DEPENDS splat_raster hwy::hwy)
target_link_libraries(splat_matching PRIVATE hwy::hwy nanoflann::nanoflann)
# AVX3_DL has the byte dot products.
set_source_files_properties(cpu/kernels.cpp PROPERTIES COMPILE_DEFINITIONS
  "HWY_WANT_AVX3_DL;${SPLAT_FIXED_VECTORS}")
# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
