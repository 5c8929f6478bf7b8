find_package(pugixml REQUIRED)
if(SPLAT_TESTS AND APPLE)
  set_source_files_properties(property_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
  add_test(NAME Property COMMAND printf "Property: Skipped\\nHomebrew has no rapidcheck\\n")
  set_tests_properties(Property PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
elseif(SPLAT_TESTS)
  find_package(rapidcheck REQUIRED)
  set(property_tester rapidcheck)
endif()

splat_module(data RECURSE DEPENDS splat_config splat_formats pugixml::pugixml
  TEST_DEPENDS splat_gpu splat_raster ${property_tester})
target_compile_definitions(splat_data PRIVATE ZLIB_CONST)
# Alone in its object, which the linker takes only for a program that has no CUDA objects.
set_source_files_properties(sample/town/cuda/absent.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
