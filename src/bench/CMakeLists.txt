find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)

splat_module(bench RECURSE
  DEPENDS splat_train tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)

# Runs on every build, and recompiles one tiny file when the commit or the style sheet has changed.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_custom_target(splat_embedded
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  BYPRODUCTS ${embedded} COMMENT "Checking the commit" VERBATIM)
target_sources(splat_bench PRIVATE ${embedded})
