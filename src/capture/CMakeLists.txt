splat_module(capture DEPENDS splat_io)
