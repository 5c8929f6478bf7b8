splat_module(features RECURSE DEPENDS splat_data splat_gpu)
