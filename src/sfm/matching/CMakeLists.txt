splat_module(matching RECURSE DEPENDS splat_data splat_gpu)
