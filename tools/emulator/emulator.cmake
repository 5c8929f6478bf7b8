# Compiles ${kernels} as C++, with this folder's headers in place of CUDA's and of ptx.cuh.
if(SPLAT_HAS_CUDA)
  message(FATAL_ERROR "SPLAT_EMULATE_CUDA replaces the real CUDA engine; set SPLAT_CUDA=OFF")
endif()
find_package(Boost REQUIRED COMPONENTS context)

set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
target_sources(splat_cuda PRIVATE ${CMAKE_CURRENT_LIST_DIR}/threads.cpp)
target_include_directories(splat_cuda BEFORE PRIVATE ${CMAKE_CURRENT_LIST_DIR})
# Kernels pun types freely, and nvcc is the judge of their warnings.
target_compile_options(splat_cuda PRIVATE -O1 -w -fno-strict-aliasing)
target_link_libraries(splat_cuda PRIVATE Boost::context)
target_link_libraries(splat_raster INTERFACE Boost::context)
