find_package(nlohmann_json REQUIRED)

splat_module(viewer DEPENDS splat_run nlohmann_json::nlohmann_json)
if(APPLE)
  # Homebrew's is a header alone, whose CMake package would bring in OpenSSL.
  find_path(SPLAT_HTTPLIB httplib.h REQUIRED)
  target_include_directories(splat_viewer SYSTEM PRIVATE ${SPLAT_HTTPLIB})
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
  target_link_libraries(splat_viewer PRIVATE PkgConfig::httplib)
endif()

file(GLOB page CONFIGURE_DEPENDS page/*.js page/*.css page/*.html page/*.svg)
splat_embed(viewer ${page})
