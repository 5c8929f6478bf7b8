splat_module(scene DEPENDS splat_math fmt::fmt)
