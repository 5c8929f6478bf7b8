find_package(hwy CONFIG REQUIRED)
set(vulkan_tests *vulkan*:Vulkan*)
splat_module(raster RECURSE DEPENDS splat_data splat_gpu
  TEST_FILTER -${vulkan_tests}:AmdCompiler.*)
target_link_libraries(splat_raster PRIVATE hwy::hwy)
set_source_files_properties(cpu/kernels.cpp PROPERTIES COMPILE_DEFINITIONS
  "${SPLAT_FIXED_VECTORS}")

if(SPLAT_TESTS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # The other tests run on the widest vectors that the processor has.
  foreach(target IN ITEMS AVX2 SSE4 portable)
    add_test(NAME CpuEngine.On.${target} COMMAND raster_test --gtest_filter=*cpu*:Cpu*
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(CpuEngine.On.${target} PROPERTIES
      ENVIRONMENT SPLAT_TEST_VECTORS=${target} SKIP_RETURN_CODE 77)
  endforeach()
endif()

# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
include(vulkan/vulkan.cmake)
