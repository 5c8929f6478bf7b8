splat_module(run DEPENDS splat_scene splat_import)
