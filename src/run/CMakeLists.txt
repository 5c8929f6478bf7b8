splat_module(run DEPENDS splat_scene splat_mesh splat_import)
