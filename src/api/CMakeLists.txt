splat_module(api DEPENDS splat_bench splat_blocks splat_viewer)

# libsplat holds every module and exports only the API, so its users need none of our packages.
add_library(splat_library SHARED $<TARGET_OBJECTS:splat_api>)
add_library(splat::splat ALIAS splat_library)
target_link_libraries(splat_library PRIVATE splat_bench splat_blocks splat_viewer)
splat_export_only(splat_library ${CMAKE_CURRENT_SOURCE_DIR}/exports)
target_include_directories(splat_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(splat_library INTERFACE cxx_std_20)
set_target_properties(splat_library PROPERTIES OUTPUT_NAME splat EXPORT_NAME splat
  SOVERSION 2)  # It goes up when a public struct changes, so that no program loads the wrong one.
