// What ffmpeg says of each frame, and the filters that make an ordinary picture of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/images/image_io.h"

namespace splat::capture {

// Colours go by ffmpeg's names, and are empty where they need no care.
struct FrameFormat {
  // ffmpeg starts its filters afresh, and counts from 0, whenever the stream's format changes.
  size_t count = 0;
  double seconds = 0;
  ImageSize size;
  double pixel_aspect = 1;
  bool is_interlaced = false;
  bool has_matrix = false;
  bool has_primaries = false;
  std::string_view wide_primaries;
  std::string_view hdr_transfer;
};

inline constexpr const char* kReportingFilter = "showinfo=checksum=0";

// Adds what a line that ffmpeg printed says of that filter's frames.
void read_report(std::string_view line, std::vector<FrameFormat>& frames);

// Leaves the first field's moment of each interlaced frame. Ends in a comma.
std::string deinterlacing(bool is_sideways);

// With square pixels, and none lost.
ImageSize shown_size(const FrameFormat& format);

// From a frame to 8-bit RGBA of this size, with sRGB's primaries.
std::string developing(const FrameFormat& format, ImageSize size, bool has_zscale);

}  // namespace splat::capture
