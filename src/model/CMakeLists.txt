splat_module(model DEPENDS splat_base splat_math)
