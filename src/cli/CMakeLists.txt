splat_module(cli DEPENDS splat_bench)
