#include "sfm/import/video/frame_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.h"

namespace splat::capture {
namespace {

constexpr const char* kScaling = "flags=lanczos+accurate_rnd+full_chroma_int";

// The word after `key`. Another thread's message may run into its end.
std::string_view word_after(std::string_view line, std::string_view key) {
  const size_t start = line.find(key);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + key.size());
  return line.substr(0, line.find(' '));
}

std::pair<int, int> numbers_around(char mark, std::string_view word) {
  const size_t middle = word.find(mark);
  if (middle == std::string_view::npos) return {};
  return {parse_number<int>(word.substr(0, middle)).value_or(0),
          parse_number<int>(word.substr(middle + 1)).value_or(0)};
}

std::string_view which_of(std::string_view word, std::initializer_list<std::string_view> names) {
  const auto* const name =
      std::ranges::find_if(names, [&](std::string_view each) { return word.starts_with(each); });
  return name == names.end() ? "" : *name;
}

// For a frame that names none, as players take it.
const char* usual_matrix(const FrameFormat& format) {
  if (!format.hdr_transfer.empty() || format.wide_primaries == "bt2020") return "bt2020";
  const auto [shorter, longer] = std::minmax(format.size.width, format.size.height);
  return longer >= 1280 || shorter > 576 ? "bt709" : "bt601";
}

// Builds of ffmpeg have zscale or, from version 8, a scale that can do the same. That one either
// clips at white or darkens everything, so both stop at PQ, which holds any brightness.
std::string tone_mapping(const FrameFormat& format, bool has_zscale) {
  // Light from PQ (SMPTE ST 2084), in whites of 203 nits (ITU-R BT.2408). From 0.6 it bends towards
  // 1, with no kink. Then the gamma of other video.
  constexpr const char* kCurve =
      "st(0,pow(val/maxval,1/78.84375));"
      "st(0,10000/203*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),16384/2610));"
      "maxval*pow(if(lt(ld(0),0.6),ld(0),1-0.16/(ld(0)-0.2)),1/2.4)";
  return fmt::format(
      "format=gbrp16le,setparams=color_trc={0}:color_primaries={1},{2},format=gbrp16le,"
      "lutrgb=r='{3}':g='{3}':b='{3}',setparams=color_trc=bt709",
      format.hdr_transfer, format.wide_primaries.empty() ? "bt709" : format.wide_primaries,
      has_zscale ? "zscale=t=smpte2084:p=bt709:npl=203:agamma=0"
                 : "scale=out_transfer=smpte2084:out_primaries=bt709:intent=relative_colorimetric",
      kCurve);
}

// The colorspace filter takes only YUV, and only even sides.
std::string narrowing(const FrameFormat& format, ImageSize size) {
  return fmt::format(
      "format=gbrp16le,pad=ceil(iw/2)*2:ceil(ih/2)*2,"
      "scale={0}:out_color_matrix=bt709:out_range=tv,format=yuv444p12le,"
      "colorspace=all=bt709:trc=srgb:range=tv:ispace=bt709:irange=tv:itrc=srgb:iprimaries={1},"
      "crop={2}:{3}:0:0",
      kScaling, format.wide_primaries, size.width, size.height);
}

}  // namespace

void read_report(std::string_view line, std::vector<FrameFormat>& frames) {
  const size_t time = line.find(" pts:");
  if (time != std::string_view::npos && line.find(" iskey:") != std::string_view::npos) {
    const std::string_view before = line.substr(0, time);
    const auto [width, height] = numbers_around('x', word_after(line, " s:"));
    const auto [across, down] = numbers_around('/', word_after(line, " sar:"));
    frames.push_back(
        {.count = parse_number<size_t>(before.substr(before.find_last_of(": ") + 1)).value_or(0),
         .seconds = parse_number<double>(word_after(line, " pts_time:")).value_or(0),
         .size = {width, height},
         .pixel_aspect = across > 0 && down > 0 ? static_cast<double>(across) / down : 1,
         .is_interlaced = word_after(line, " i:") != "P"});
  }
  if (frames.empty()) return;
  FrameFormat& frame = frames.back();
  if (const std::string_view word = word_after(line, "color_space:"); !word.empty()) {
    frame.has_matrix = which_of(word, {"unknown", "reserved"}).empty();
  }
  if (const std::string_view word = word_after(line, "color_primaries:"); !word.empty()) {
    frame.wide_primaries = which_of(word, {"bt2020", "smpte431", "smpte432"});
    frame.has_primaries = which_of(word, {"unknown", "reserved"}).empty();
  }
  if (const std::string_view word = word_after(line, "color_trc:"); !word.empty()) {
    frame.hdr_transfer = which_of(word, {"arib-std-b67", "smpte2084"});
    // Encoding again can lose the curve's tag. Next to all video in BT.2020 is a camera's HLG.
    if (word.starts_with("unknown") && word_after(line, "color_space:").starts_with("bt2020")) {
      frame.hdr_transfer = "arib-std-b67";
    }
    if (!frame.hdr_transfer.empty() && !frame.has_primaries) frame.wide_primaries = "bt2020";
  }
}

std::string deinterlacing(bool is_sideways) {
  // The fields of a frame that was turned are its columns.
  return fmt::format("{0}bwdif=mode=send_frame:deint=interlaced,{0}",
                     is_sideways ? "transpose=cclock_flip," : "");
}

ImageSize shown_size(const FrameFormat& format) {
  const auto stretched = [](int side, double factor) {
    return static_cast<int>(
        std::min(std::round(side * std::max(factor, 1.0)), 2.0 * kMaxImageSide));
  };
  return {stretched(format.size.width, format.pixel_aspect),
          stretched(format.size.height, 1 / format.pixel_aspect)};
}

std::string developing(const FrameFormat& format, ImageSize size, bool has_zscale) {
  // A newer scale refuses curves that it does not know, and follows what each scene says of itself.
  std::string filters = fmt::format(
      "sidedata=delete,setparams=color_trc=bt709:color_primaries=bt709,"
      "scale={}:{}:{}:in_color_matrix={}",
      size.width, size.height, kScaling, format.has_matrix ? "auto" : usual_matrix(format));
  if (!format.hdr_transfer.empty()) {
    filters += fmt::format(",{},scale={}", tone_mapping(format, has_zscale), kScaling);
  } else if (!format.wide_primaries.empty()) {
    filters += fmt::format(",{},scale={}", narrowing(format, size), kScaling);
  }
  return filters + ",format=rgba";
}

}  // namespace splat::capture
