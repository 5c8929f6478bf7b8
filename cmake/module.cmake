# splat_module(<name> [DEPENDS <target>...] [TEST_DEPENDS <target>...] [TEST_FILTER <filter>]
#              [RECURSE])
#
# Makes the library splat_<name> from the sources in the current folder, and the test program
# build/tests/<name>_test from its *_test.cpp files. Adding a file needs no change here. CTest
# runs each test that passes the filter as a process of its own.
#
# Most of a file's compile time goes on library headers, so files are compiled in batches. Names in
# anonymous namespaces must therefore differ throughout a module.
function(splat_module name)
  cmake_parse_arguments(ARG "RECURSE" "TEST_FILTER" "DEPENDS;TEST_DEPENDS" ${ARGN})
  if(ARG_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cpp$")
  set(batches UNITY_BUILD ${SPLAT_UNITY} UNITY_BUILD_BATCH_SIZE 16)

  if(sources)
    add_library(splat_${name} STATIC ${sources})
    target_link_libraries(splat_${name} PUBLIC splat_flags ${ARG_DEPENDS})
    set_target_properties(splat_${name} PROPERTIES ${batches})
  else()
    add_library(splat_${name} INTERFACE)
    target_link_libraries(splat_${name} INTERFACE splat_flags ${ARG_DEPENDS})
  endif()

  if(SPLAT_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE
      splat_${name} ${ARG_TEST_DEPENDS} GTest::gmock GTest::gtest_main)
    target_compile_options(${name}_test PRIVATE -O1)
    set_target_properties(${name}_test PROPERTIES ${batches}
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gtest_discover_tests(${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      DISCOVERY_MODE PRE_TEST TEST_FILTER ${ARG_TEST_FILTER})
  endif()
endfunction()

# splat_batch_cuda(<variable>)
#
# Replaces a list of CUDA sources by batches that include them, which CMake does only from 3.31.
function(splat_batch_cuda variable)
  if(NOT SPLAT_UNITY)
    return()
  endif()
  set(sources ${${variable}})
  set(batches "")
  list(LENGTH sources count)
  math(EXPR last "${count} - 1")
  foreach(first RANGE 0 ${last} 12)
    list(SUBLIST sources ${first} 12 lines)
    list(TRANSFORM lines REPLACE "(.+)" "#include \"\\1\"\n")
    list(JOIN lines "" text)
    set(batch ${CMAKE_CURRENT_BINARY_DIR}/Unity/unity_${first}.cu)
    file(CONFIGURE OUTPUT ${batch} CONTENT "${text}" @ONLY)
    list(APPEND batches ${batch})
  endforeach()
  set(${variable} ${batches} PARENT_SCOPE)
endfunction()

# splat_generated(<name> <file>)
#
# Adds a generated source to splat_<name>. It is in no batch, as batches are linted before a build.
function(splat_generated name file)
  target_sources(splat_${name} PRIVATE ${file})
  set_source_files_properties(${file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# splat_embed(<name> <file>...)
#
# Puts text files into the library splat_<name>, as splat::<name>::embedded_files().
function(splat_embed name)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DMODULE=${name} "-DFILES=${ARGN}" -P ${script}
    DEPENDS ${ARGN} ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  splat_generated(${name} ${output})
endfunction()
