splat_module(io RECURSE DEPENDS splat_scene TBB::tbb)
