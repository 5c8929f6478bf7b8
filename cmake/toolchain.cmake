# Compilers, flags and the optional CUDA toolkit.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O2 compiles much sooner; the few hot loops on the host ask for more themselves.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(${CMAKE_CURRENT_LIST_DIR}/platform.cmake)

find_program(SPLAT_CCACHE ccache)
if(SPLAT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${SPLAT_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# The local cards' architectures that nvcc can build for, such as 86;90. With none, Hopper's.
function(splat_local_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE cards ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  string(REPLACE "." "" cards "\n${cards}")
  set(found "")
  foreach(architecture IN LISTS known)
    if(cards MATCHES "\n${architecture}\n")
      list(APPEND found ${architecture})
    endif()
  endforeach()
  if(NOT found)
    set(found 90)
  endif()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

if(SPLAT_CUDA AND APPLE)
  if(NOT SPLAT_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "SPLAT_CUDA is ON but macOS has no CUDA. Set it to AUTO or OFF.")
  endif()
elseif(SPLAT_CUDA)
  # NVIDIA's installer does not put nvcc on the PATH.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      splat_local_architectures(CMAKE_CUDA_ARCHITECTURES)
    endif()
    enable_language(CUDA)
    # CMake 3.25.1 does not know this flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    find_package(CUDAToolkit REQUIRED)
    set(SPLAT_HAS_CUDA ON)
  elseif(SPLAT_CUDA STREQUAL "AUTO")
    message(STATUS "No CUDA toolkit: building without the CUDA engine. Install one from "
                   "https://developer.nvidia.com/cuda-downloads, put nvcc on the PATH and rebuild.")
    unset(CMAKE_CUDA_COMPILER CACHE)
  else()
    message(FATAL_ERROR "SPLAT_CUDA is ON but nvcc was not found. Put it on the PATH.")
  endif()
endif()
# For the scripts, as nvcc may be a wrapper that lies outside its toolkit. Empty with no CUDA.
set(SPLAT_CUDA_TOOLKIT "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}" CACHE INTERNAL "")

add_library(splat_flags INTERFACE)
target_include_directories(splat_flags INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(splat_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-Wall>")
if(SPLAT_UNITY)
  # GCC takes the sources in a batch for headers.
  target_compile_options(splat_flags INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(SPLAT_WERROR)
  target_compile_options(splat_flags INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
if(SPLAT_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()
