splat_module(import RECURSE DEPENDS splat_sfm TEST_DEPENDS splat_raster)
set_source_files_properties(video/develop.cpp video/judge.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
