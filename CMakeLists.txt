cmake_minimum_required(VERSION 3.25)
project(splat VERSION 0.1.0 LANGUAGES CXX)

set(SPLAT_CUDA AUTO CACHE STRING "Build the CUDA engine: AUTO (if CUDA 13 is found), ON or OFF")
set(SPLAT_VULKAN AUTO CACHE STRING
  "Build the Vulkan engine: AUTO (if volk, the headers and glslang are found), ON or OFF")
option(SPLAT_EMULATE_CUDA "Also test the CUDA kernels on the CPU; needs Boost.Context" OFF)
option(SPLAT_TESTS "Build the tests" ON)
option(SPLAT_FUZZ "Build the fuzzers, with Clang; use a build folder of their own" OFF)
option(SPLAT_UNITY "Compile sources in batches: quicker from scratch, slower after an edit" ON)
option(SPLAT_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/toolchain.cmake)
include(cmake/module.cmake)

foreach(module IN ITEMS base math camera model config formats gpu data sfm raster train scene mesh run
    blocks bench viewer api cli)
  add_subdirectory(src/${module})
endforeach()
if(SPLAT_TESTS AND SPLAT_EMULATE_CUDA)
  add_subdirectory(tools/emulator)
endif()
if(SKBUILD)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
if(SPLAT_FUZZ)
  add_subdirectory(fuzz)
endif()
