find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy CONFIG REQUIRED)
find_package(nanoflann REQUIRED)
splat_module(mapping DEPENDS splat_data Eigen3::Eigen)
target_link_libraries(splat_mapping PRIVATE hwy::hwy nanoflann::nanoflann)
# Refuses any part of Eigen that is under the LGPL.
target_compile_definitions(splat_mapping PUBLIC EIGEN_MPL2_ONLY)
set_source_files_properties(tile_product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "${SPLAT_FIXED_VECTORS}")
