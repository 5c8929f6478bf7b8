#include <tiffio.h>

#include <cstdio>
// libjpeg's header needs <cstdio> first.
#include <jpeglib.h>

#include "formats/images/image_io.h"
#include "testing/files.h"

namespace splat {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PhotoKinds : public testing::Test {
 protected:
  // One column of two pixels, with a tag that asks for a flip.
  template <class T>
  Photo read_tiff(std::vector<T> samples, const char* mode = "w", uint32_t subfile_type = 0) {
    const int channels = static_cast<int>(samples.size() / 2);
    const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    TIFF* tiff = TIFFOpen(path.c_str(), mode);
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, subfile_type);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 1);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 2);
    TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_BOTLEFT);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(T)));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    if (channels % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    for (int y = 0; y < 2; ++y) TIFFWriteScanline(tiff, &samples[y * channels], y, 0);
    TIFFClose(tiff);
    EXPECT_EQ(read_photo_size(path), (ImageSize{1, 2}));
    return read_photo(path);
  }

  // One progressive pixel.
  Rgba8 read_jpeg(J_COLOR_SPACE space, std::vector<uint8_t> samples) {
    jpeg_compress_struct jpeg{};
    jpeg_error_mgr errors{};
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    std::FILE* file = std::fopen(path.c_str(), "wb");
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = jpeg.image_height = 1;
    jpeg.input_components = static_cast<int>(samples.size());
    jpeg.in_color_space = space;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&jpeg, &row, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    std::fclose(file);
    return read_photo(path).at(0, 0);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "photo";
};

TEST_F(PhotoKinds, TiffsAreReadAsStored) {
  EXPECT_THAT(read_tiff<uint8_t>({1, 2, 3, 4, 5, 6}).pixels,
              ElementsAre(Rgba8{1, 2, 3, 255}, Rgba8{4, 5, 6, 255}));
  EXPECT_EQ(read_tiff<uint16_t>({0xffff, 0x8080, 0x0101, 0, 0, 0}, "wb").at(0, 0),
            (Rgba8{255, 128, 1, 255}));
  EXPECT_EQ(read_tiff<uint16_t>({0x8080, 0}, "w8").at(0, 0), (Rgba8{128, 128, 128, 255}));
  EXPECT_EQ(read_tiff<uint8_t>({255, 100, 0, 51, 0, 0, 0, 0}).at(0, 0), (Rgba8{255, 100, 0, 51}));
  EXPECT_EQ(read_tiff<uint8_t>({100, 51, 0, 0}).at(0, 0), (Rgba8{100, 100, 100, 51}));
  std::filesystem::resize_file(path, 30);
  EXPECT_THAT(error_of([&] { read_photo(path); }), HasSubstr("photo: damaged or unsupported TIFF"));
  EXPECT_THAT(error_of([&] { read_tiff<float>({0, 1}); }), HasSubstr("32-bit samples"));
}

TEST_F(PhotoKinds, GreyAndCmykJpegsBecomeRgb) {
  EXPECT_EQ(read_jpeg(JCS_GRAYSCALE, {90}), (Rgba8{90, 90, 90, 255}));
  EXPECT_EQ(read_jpeg(JCS_CMYK, {255, 100, 0, 51}), (Rgba8{51, 20, 0, 255}));
}

TEST_F(PhotoKinds, OtherFormatsAreNamed) {
  EXPECT_THAT(error_of([&] { read_tiff<uint8_t>({0, 0}, "w", FILETYPE_REDUCEDIMAGE); }),
              HasSubstr("is a camera raw file; develop it"));
  for (const auto& [start, name] :
       {std::pair{"II*.....CR\x02", "camera raw"}, std::pair{"....ftypcrx ", "camera raw"},
        std::pair{"....ftypheic", "HEIC"}, std::pair{"v/1\x01", "OpenEXR"},
        std::pair{"\xff\x0a", "JPEG XL"}, std::pair{"BM", "BMP file; convert it"}}) {
    write_file(path, start);
    EXPECT_THAT(error_of([&] { read_photo_size(path); }), HasSubstr(name));
  }
}

}  // namespace
}  // namespace splat
