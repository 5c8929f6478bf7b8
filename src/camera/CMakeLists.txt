splat_module(camera DEPENDS splat_base splat_math)
