// What ffmpeg says of each frame that it pipes.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/images/colour.h"
#include "formats/images/image_io.h"

namespace splat::capture {

// A pixel format of ffmpeg's: a plane of luma, or of green, and then the other two components.
struct PixelLayout {
  std::string_view name;
  int across = 0;  // How often the chroma's width is halved.
  int down = 0;
  int bits = 8;  // More take two bytes.
  // As NVDEC gives them: the chroma in pairs, and deep samples in the upper bits.
  bool is_paired = false;

  [[nodiscard]] int sample_bytes() const { return bits > 8 ? 2 : 1; }
  [[nodiscard]] int spare_bits() const { return is_paired && bits > 8 ? 16 - bits : 0; }
};

// Their names, as the format filter takes them.
std::string known_layouts();

// Colours go by ffmpeg's names, and are empty where the frame does not say.
struct FrameFormat {
  std::optional<int64_t> timestamp;
  ImageSize size;
  const PixelLayout* layout = nullptr;  // Null if it is not a known one.
  double pixel_aspect = 1;
  bool is_interlaced = false;
  bool is_full_range = false;
  std::string_view matrix;
  std::string_view primaries;
  ColourSpace::Curve curve = ColourSpace::Curve::srgb;
};

inline constexpr const char* kReportingFilters = "sidedata=delete,showinfo=checksum=0";

// Adds what a line that ffmpeg printed says of those filters' frames.
void read_report(std::string_view line, std::deque<FrameFormat>& frames);

ImageSize chroma_size(const FrameFormat& format);
size_t frame_bytes(const FrameFormat& format);

// With square pixels, and none lost.
ImageSize shown_size(const FrameFormat& format);

struct RawFrame {
  FrameFormat format;
  std::vector<uint8_t> bytes;
};

}  // namespace splat::capture
