find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)

splat_module(base DEPENDS FastFloat::fast_float fmt::fmt TBB::tbb nlohmann_json::nlohmann_json)
# Alone in its object, so that only programs that use it load OpenSSL.
set_source_files_properties(sha256.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT APPLE)
  find_library(SPLAT_CRYPTO crypto REQUIRED)  # It comes with cpp-httplib, which needs it too.
  target_link_libraries(splat_base PRIVATE ${SPLAT_CRYPTO})
endif()
