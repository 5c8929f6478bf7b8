find_package(nlohmann_json REQUIRED)

splat_module(base DEPENDS fmt::fmt TBB::tbb nlohmann_json::nlohmann_json)
