find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)

splat_module(base DEPENDS FastFloat::fast_float fmt::fmt TBB::tbb nlohmann_json::nlohmann_json)
