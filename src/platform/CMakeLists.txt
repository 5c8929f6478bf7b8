splat_module(platform)
