splat_module(gpu RECURSE DEPENDS splat_config)

if(SPLAT_HAS_CUDA)
  # Every module's kernels. Variants register themselves, so they are linked as objects:
  # an archive would drop them. So a program that links this module needs splat_raster too.
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cu)
  splat_batch_cuda(kernels)
  add_library(splat_cuda OBJECT ${kernels})
  target_link_libraries(splat_cuda PRIVATE splat_flags)
  # Division and roots to 2 ulp are ample for projection and SSIM, and several times cheaper.
  target_compile_options(splat_cuda PRIVATE --prec-div=false --prec-sqrt=false)
  target_link_libraries(splat_gpu INTERFACE CUDA::cudart_static ${CMAKE_DL_LIBS}
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:EMULATES_CUDA>>>:$<TARGET_OBJECTS:splat_cuda>>)
  add_dependencies(splat_gpu splat_cuda)
endif()

include(vulkan/vulkan.cmake)
