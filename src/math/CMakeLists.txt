splat_module(math)
