splat_module(train RECURSE DEPENDS splat_engine splat_io)
