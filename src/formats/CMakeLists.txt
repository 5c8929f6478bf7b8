find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_library(SPLAT_EXIF exif REQUIRED)
find_library(SPLAT_LCMS lcms2 REQUIRED)
find_library(SPLAT_WEBP webp REQUIRED)
find_library(SPLAT_WEBP_DEMUX webpdemux REQUIRED)
find_library(SPLAT_ZIP zip REQUIRED)
find_library(SPLAT_ZSTD zstd REQUIRED)
find_path(SPLAT_HEIF_HEADERS libheif/heif.h REQUIRED)  # The library is loaded on first use.

splat_module(formats RECURSE
  DEPENDS splat_camera splat_model JPEG::JPEG PNG::PNG
    ${SPLAT_WEBP} ${SPLAT_WEBP_DEMUX} TIFF::TIFF ${SPLAT_EXIF} ${SPLAT_LCMS} ${CMAKE_DL_LIBS}
    ZLIB::ZLIB ${SPLAT_ZIP} ${SPLAT_ZSTD} nlohmann_json::nlohmann_json)
set_source_files_properties(images/resample.cpp PROPERTIES COMPILE_OPTIONS -O3)
splat_library_file(heif_library heif 1)
target_compile_definitions(splat_formats PRIVATE ZLIB_CONST SPLAT_HEIF_LIBRARY="${heif_library}")

file(GLOB page CONFIGURE_DEPENDS html/*.js html/*.css html/*.html html/*.svg)
splat_embed(formats ${page})
