# Compiles every module's shaders into splat_gpu and sets SPLAT_HAS_VULKAN, or leaves Vulkan out.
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
  set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
  return()
endif()

set(SPLAT_HAS_VULKAN ON PARENT_SCOPE)
set(src ${PROJECT_SOURCE_DIR}/src)
set(spirv ${PROJECT_BINARY_DIR}/spirv)
file(MAKE_DIRECTORY ${spirv})
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${src}/*.comp)

# A shader includes from src, and from the folder above its own.
macro(splat_shader name source)
  cmake_path(GET source PARENT_PATH folder)
  add_custom_command(OUTPUT ${spirv}/${name}.spv DEPENDS ${source} DEPFILE ${spirv}/${name}.d VERBATIM
    COMMAND ${SPLAT_GLSLANG} --quiet --target-env vulkan1.2 -I${folder}/.. -I${src} ${ARGN}
            --depfile ${spirv}/${name}.d -o ${spirv}/${name}.spv ${source})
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
splat_generated(gpu ${embedded})
# It must be the first to include volk's header.
set_source_files_properties(vulkan/api.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(splat_gpu SYSTEM PUBLIC ${SPLAT_VOLK_DIR} ${SPLAT_VULKAN_DIR})
target_link_libraries(splat_gpu PRIVATE ${CMAKE_DL_LIBS})
