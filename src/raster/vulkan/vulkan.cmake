# Compiles the shaders into splat_raster, or leaves the Vulkan engine out of it.
if(SPLAT_VULKAN)
  find_path(SPLAT_VOLK_DIR volk.c PATH_SUFFIXES volk)
  find_path(SPLAT_VULKAN_DIR vulkan/vulkan_core.h)
  find_program(SPLAT_GLSLANG NAMES glslang glslangValidator)
endif()

if(NOT (SPLAT_VULKAN AND SPLAT_VOLK_DIR AND SPLAT_VULKAN_DIR AND SPLAT_GLSLANG))
  set(missing "volk, the Vulkan headers or glslang was not found; ./dev build installs them")
  if(SPLAT_VULKAN STREQUAL "AUTO")
    message(STATUS "Building without the Vulkan engine: ${missing}.")
  elseif(SPLAT_VULKAN)
    message(FATAL_ERROR "SPLAT_VULKAN is ON, but ${missing}.")
  endif()
  file(GLOB_RECURSE unused vulkan/*.cpp)
  list(FILTER unused EXCLUDE REGEX "/absent\\.cpp$")
  set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
  return()
endif()

set(shaders ${CMAKE_CURRENT_LIST_DIR}/shaders)
set(spirv ${PROJECT_BINARY_DIR}/spirv)
file(MAKE_DIRECTORY ${spirv})
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${shaders}/*.comp)
file(GLOB_RECURSE includes CONFIGURE_DEPENDS ${shaders}/*.glsl ${shaders}/*.h
  ${PROJECT_SOURCE_DIR}/src/math/*.h)

macro(splat_shader name source)
  add_custom_command(OUTPUT ${spirv}/${name}.spv DEPENDS ${source} ${includes} VERBATIM
    COMMAND ${SPLAT_GLSLANG} --quiet --target-env vulkan1.2 -I${shaders} ${ARGN}
            -I${PROJECT_SOURCE_DIR}/src -o ${spirv}/${name}.spv ${source})
  list(APPEND modules ${spirv}/${name}.spv)
endmacro()

set(modules "")
foreach(source IN LISTS kernels)
  cmake_path(GET source STEM name)
  splat_shader(${name} ${source})
  if(name MATCHES "^backward_")
    splat_shader(${name}_float ${source} -DFLOAT_ATOMICS)
  endif()
endforeach()

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_shaders.cpp)
set(script ${CMAKE_CURRENT_LIST_DIR}/embed_shaders.cmake)
add_custom_command(OUTPUT ${embedded} DEPENDS ${modules} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} "-DMODULES=${modules}" -P ${script})
splat_generated(raster ${embedded})
# It must be the first to include volk's header.
set_source_files_properties(vulkan/runtime/api.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(vulkan/absent.cpp PROPERTIES COMPILE_DEFINITIONS SPLAT_HAS_VULKAN)
set_source_files_properties(vulkan/verdicts.cpp PROPERTIES
  COMPILE_DEFINITIONS SPLAT_VERSION="${PROJECT_VERSION}")
target_include_directories(splat_raster SYSTEM PUBLIC ${SPLAT_VOLK_DIR} ${SPLAT_VULKAN_DIR})
target_link_libraries(splat_raster PRIVATE ${CMAKE_DL_LIBS})

if(SPLAT_TESTS)
  # The suite in one process, which compiles a shader once. More arguments are its environment.
  function(splat_vulkan_suite lanes)
    add_test(NAME VulkanEngine.Subgroups.${lanes} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMAND raster_test --gtest_filter=${vulkan_tests})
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
