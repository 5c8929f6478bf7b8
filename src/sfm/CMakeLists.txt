splat_module(sfm DEPENDS splat_data)
