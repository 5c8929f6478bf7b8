find_package(nanoflann REQUIRED)

splat_module(train RECURSE DEPENDS splat_data splat_raster nanoflann::nanoflann
  TEST_DEPENDS splat_run)
