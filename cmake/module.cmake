# splat_module(<name> [DEPENDS <target>...] [TEST_DEPENDS <target>...] [RECURSE])
#
# Makes the library splat_<name> from the sources in the current folder, and the test program
# build/tests/<name>_test from its *_test.cpp files. Adding a file needs no change here.
function(splat_module name)
  cmake_parse_arguments(ARG "RECURSE" "" "DEPENDS;TEST_DEPENDS" ${ARGN})
  if(ARG_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")

  if(sources)
    add_library(splat_${name} STATIC ${sources})
    target_link_libraries(splat_${name} PUBLIC splat_flags ${ARG_DEPENDS})
  else()
    add_library(splat_${name} INTERFACE)
    target_link_libraries(splat_${name} INTERFACE splat_flags ${ARG_DEPENDS})
  endif()

  if(SPLAT_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE
      splat_${name} ${ARG_TEST_DEPENDS} GTest::gmock GTest::gtest_main)
    target_compile_options(${name}_test PRIVATE -O1)
    set_target_properties(${name}_test PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gtest_discover_tests(${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()
