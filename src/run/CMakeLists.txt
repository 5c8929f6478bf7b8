splat_module(run DEPENDS splat_train splat_import)
