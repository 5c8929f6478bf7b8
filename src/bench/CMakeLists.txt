find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)

splat_module(bench RECURSE
  DEPENDS splat_run tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)

splat_embed(bench findings/site.css)

# Runs on every build, and recompiles one tiny file when the commit has changed.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_custom_target(splat_embedded
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake
  BYPRODUCTS ${embedded} COMMENT "Checking the commit" VERBATIM)
splat_generated(bench ${embedded})
