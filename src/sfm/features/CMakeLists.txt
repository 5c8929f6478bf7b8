find_package(hwy CONFIG REQUIRED)
splat_module(features RECURSE DEPENDS splat_data splat_gpu TEST_DEPENDS splat_raster hwy::hwy)
target_link_libraries(splat_features PRIVATE hwy::hwy)
# The vectoriser must be free to flatten branches.
set_source_files_properties(cpu/kernels.cpp PROPERTIES
  COMPILE_DEFINITIONS "${SPLAT_FIXED_VECTORS}"
  COMPILE_OPTIONS "-O3;-fno-trapping-math")
# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
