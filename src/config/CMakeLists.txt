find_package(tomlplusplus REQUIRED)

splat_module(config DEPENDS splat_base splat_math tomlplusplus::tomlplusplus
  TEST_DEPENDS splat_train)
