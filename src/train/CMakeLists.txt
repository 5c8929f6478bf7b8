find_package(nanoflann REQUIRED)

splat_module(train RECURSE DEPENDS splat_sfm splat_raster nanoflann::nanoflann)
