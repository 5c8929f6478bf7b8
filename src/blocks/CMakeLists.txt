splat_module(blocks DEPENDS splat_run)
