find_package(nanoflann REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

splat_module(train RECURSE
  DEPENDS splat_capture splat_engine splat_io nanoflann::nanoflann tomlplusplus::tomlplusplus ZLIB::ZLIB)
