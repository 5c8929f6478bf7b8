find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_library(SPLAT_EXIF exif REQUIRED)
find_library(SPLAT_WEBP webp REQUIRED)
find_library(SPLAT_ZIP zip REQUIRED)
find_library(SPLAT_ZSTD zstd REQUIRED)
if(SPLAT_TESTS)
  find_package(rapidcheck REQUIRED)
endif()

splat_module(io RECURSE
  DEPENDS splat_scene TBB::tbb JPEG::JPEG PNG::PNG ${SPLAT_WEBP} nlohmann_json::nlohmann_json
    TIFF::TIFF ${SPLAT_EXIF} ZLIB::ZLIB ${SPLAT_ZIP} ${SPLAT_ZSTD}
  TEST_DEPENDS rapidcheck)
