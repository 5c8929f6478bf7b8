splat_module(mapping RECURSE DEPENDS splat_data)
