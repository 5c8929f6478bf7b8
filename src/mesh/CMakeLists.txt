find_package(hwy CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)

splat_module(mesh RECURSE DEPENDS splat_train)
target_link_libraries(splat_mesh PRIVATE hwy::hwy meshoptimizer::meshoptimizer)
# With these options the compiler may work out both sides of a choice, and so use vectors.
set_source_files_properties(fusion.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "${SPLAT_FIXED_VECTORS}"
  COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
