splat_module(bench RECURSE DEPENDS splat_train)
