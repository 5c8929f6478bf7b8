find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nanoflann REQUIRED)

splat_module(scene DEPENDS splat_train)
target_link_libraries(splat_scene PRIVATE Eigen3::Eigen nanoflann::nanoflann)
target_compile_definitions(splat_scene PRIVATE EIGEN_MPL2_ONLY)
