splat_module(engine RECURSE DEPENDS splat_scene TBB::tbb TEST_DEPENDS splat_io)
