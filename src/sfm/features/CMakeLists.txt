find_package(hwy CONFIG REQUIRED)
splat_module(features RECURSE DEPENDS splat_data splat_gpu TEST_DEPENDS splat_raster hwy::hwy)
target_link_libraries(splat_features PRIVATE hwy::hwy)
# The kernels need vectors of a known size, and the vectoriser must be free to flatten branches.
set_source_files_properties(cpu/kernels.cpp PROPERTIES
  COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  COMPILE_OPTIONS "-O3;-fno-trapping-math")
# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
