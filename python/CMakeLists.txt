# Built by pip, through scikit-build-core.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  core.cpp dataset.cpp jobs.cpp models.cpp rasteriser.cpp training.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ${SPLAT_UNITY})
target_link_libraries(_core PRIVATE splat_api)
# PyTorch brings its own fmt and CUDA runtime, which must never stand in for ours.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };")
file(CONFIGURE OUTPUT exports.exp CONTENT "_PyInit__core\n")
splat_export_only(_core ${CMAKE_CURRENT_BINARY_DIR}/exports)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _core LIBRARY DESTINATION splat COMPONENT python)
