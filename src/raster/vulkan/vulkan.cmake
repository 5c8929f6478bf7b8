if(NOT SPLAT_HAS_VULKAN)
  file(GLOB_RECURSE unused vulkan/*.cpp)
  list(FILTER unused EXCLUDE REGEX "/absent\\.cpp$")
  set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
  return()
endif()

set_source_files_properties(vulkan/absent.cpp PROPERTIES COMPILE_DEFINITIONS SPLAT_HAS_VULKAN)
set_source_files_properties(vulkan/verdicts.cpp PROPERTIES
  COMPILE_DEFINITIONS SPLAT_VERSION="${PROJECT_VERSION}")

if(SPLAT_TESTS)
  # The suite in one process, which compiles a shader once. More arguments are its environment.
  function(splat_vulkan_suite lanes)
    set(filter ${vulkan_tests})
    if(NOT lanes EQUAL 8)
      # The other widths take the tests that hold each shader to the reference, and leave out those
      # of the host's code and of long trainings.
      set(tests OneView.* Golden.* Corrections.MatchTheReferenceAllAtOnce Density.*
        Training.UpdatesPaintedSplats Training.DeterministicRunsGiveTheSameBytes Training.Profiling*)
      if(lanes EQUAL 4) # The shaders for 16 take longest to compile.
        list(APPEND tests Layers.Each* EveryVariant.* ListVariant.*)
      endif()
      list(TRANSFORM tests REPLACE "(.+)" "*/\\1/vulkan*")
      list(JOIN tests : filter)
      string(APPEND filter :Vulkan*-*TrainsOnWhileGrowing*)
    endif()
    add_test(NAME VulkanEngine.Subgroups.${lanes} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND raster_test --gtest_filter=${filter})
    set_tests_properties(VulkanEngine.Subgroups.${lanes} PROPERTIES
      ENVIRONMENT "SPLAT_VULKAN_VALIDATE=1;SPLAT_TEST_SUBGROUP=${lanes};${ARGN}"
      COST 100 FAIL_REGULAR_EXPRESSION "Vulkan validation:"
      SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
  endfunction()
  # The width sets lavapipe's subgroups, and its cache would serve one width's code for another.
  # Unoptimised shaders compile far sooner.
  foreach(lanes IN ITEMS 8 16)
    math(EXPR bits "32 * ${lanes}")
    splat_vulkan_suite(${lanes} GALLIVM_PERF=nopt LP_NATIVE_VECTOR_WIDTH=${bits}
      MESA_SHADER_CACHE_DIR=${PROJECT_BINARY_DIR}/mesa-cache-${lanes})
  endforeach()
  # Another compiler, with the smallest subgroups and neither of the optional features.
  find_file(SPLAT_SWIFTSHADER vk_swiftshader_icd.json PATHS /usr/lib/chromium)
  if(SPLAT_SWIFTSHADER)
    splat_vulkan_suite(4 VK_ICD_FILENAMES=${SPLAT_SWIFTSHADER})
  else()
    message(STATUS "Not testing Vulkan on SwiftShader, which comes with Debian's chromium.")
  endif()
  foreach(chip IN ITEMS polaris10 navi21 gfx1100)
    add_test(NAME VulkanEngine.CompilesFor.${chip} COMMAND raster_test --gtest_filter=AmdCompiler.*)
    set_tests_properties(VulkanEngine.CompilesFor.${chip} PROPERTIES
      ENVIRONMENT RADV_FORCE_FAMILY=${chip} SKIP_REGULAR_EXPRESSION "SKIPPED")
  endforeach()
  if(NOT APPLE)
    add_library(mock_vulkan SHARED ${PROJECT_SOURCE_DIR}/tests/mock_vulkan.cpp)
    target_link_libraries(mock_vulkan PRIVATE splat_flags ${CMAKE_DL_LIBS})
    target_include_directories(mock_vulkan SYSTEM PRIVATE ${SPLAT_VULKAN_DIR})
    set_target_properties(mock_vulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1
      CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_vulkan)
  endif()
endif()
