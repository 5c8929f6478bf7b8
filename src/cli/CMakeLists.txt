find_package(CLI11 REQUIRED)

splat_module(cli DEPENDS splat_bench splat_blocks splat_viewer CLI11::CLI11)

add_executable(splat main.cpp)
target_link_libraries(splat PRIVATE splat_cli)
target_compile_definitions(splat PRIVATE SPLAT_VERSION="${PROJECT_VERSION}")
set_target_properties(splat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(SPLAT_TESTS AND NOT APPLE)
  add_library(mock_disk SHARED ${PROJECT_SOURCE_DIR}/tests/mock_disk.cpp)
  target_link_libraries(mock_disk PRIVATE splat_flags ${CMAKE_DL_LIBS})
  set_target_properties(mock_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
