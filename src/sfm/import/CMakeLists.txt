splat_module(import RECURSE DEPENDS splat_sfm)
