splat_module(engine RECURSE DEPENDS splat_scene TBB::tbb TEST_DEPENDS splat_io)

if(SPLAT_HAS_CUDA OR SPLAT_EMULATE_CUDA)
  # Variants register themselves, so they are linked as objects: an archive would drop them.
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cuda/*.cu)
  add_library(splat_cuda OBJECT ${kernels})
  target_link_libraries(splat_cuda PRIVATE splat_flags)
  target_link_libraries(splat_engine INTERFACE $<TARGET_OBJECTS:splat_cuda> ${CMAKE_DL_LIBS})
  add_dependencies(splat_engine splat_cuda)
  set_source_files_properties(cuda/absent.cpp PROPERTIES COMPILE_DEFINITIONS SPLAT_HAS_CUDA)
  if(SPLAT_EMULATE_CUDA)
    include(${PROJECT_SOURCE_DIR}/tools/emulator/emulator.cmake)
  else()
    # Division and roots to 2 ulp are ample for projection and SSIM, and several times cheaper.
    target_compile_options(splat_cuda PRIVATE --prec-div=false --prec-sqrt=false)
    target_link_libraries(splat_engine INTERFACE CUDA::cudart_static)
  endif()
endif()
