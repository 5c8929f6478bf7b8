# build/tests/emulated_test: the objects of the test programs that run kernels, linked with every
# CUDA source compiled as C++. This folder's headers take the place of CUDA's and of ptx.cuh.
find_package(Boost REQUIRED COMPONENTS context)
find_package(hwy CONFIG REQUIRED)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_executable(emulated_test ${kernels} threads.cpp)
target_include_directories(emulated_test BEFORE PRIVATE .)
# Kernels pun types freely, and nvcc is the judge of their warnings.
target_compile_options(emulated_test PRIVATE -O1 -w -fno-strict-aliasing)
target_link_libraries(emulated_test PRIVATE Boost::context)
foreach(tests IN ITEMS data_test raster_test features_test matching_test mesh_test)
  target_sources(emulated_test PRIVATE $<TARGET_OBJECTS:${tests}>)
  target_link_libraries(emulated_test PRIVATE $<TARGET_PROPERTY:${tests},LINK_LIBRARIES>)
endforeach()
set_target_properties(emulated_test PROPERTIES EMULATES_CUDA ON
  UNITY_BUILD ${SPLAT_UNITY} UNITY_BUILD_BATCH_SIZE 24
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The emulator takes one core, so the tests are dealt out. None has a reason to skip.
foreach(shard RANGE 3)
  add_test(NAME CudaEngine.Emulated.${shard} COMMAND emulated_test --gtest_filter=*cuda*
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(CudaEngine.Emulated.${shard} PROPERTIES COST 50
    ENVIRONMENT "GTEST_TOTAL_SHARDS=4;GTEST_SHARD_INDEX=${shard}"
    FAIL_REGULAR_EXPRESSION "SKIPPED;PASSED  . 0 tests")
endforeach()
