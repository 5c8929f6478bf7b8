#include "sfm/import/video/frame_format.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/numbers.h"

namespace splat::capture {
namespace {

// ffmpeg converts any other to the nearest of these.
constexpr std::array<PixelLayout, 12> kLayouts{{{"yuv420p", 1, 1},
                                                {"yuv422p", 1, 0},
                                                {"yuv444p"},
                                                {"yuvj420p", 1, 1},
                                                {"yuvj422p", 1, 0},
                                                {"yuvj444p"},
                                                {"yuv420p10le", 1, 1, 10},
                                                {"yuv422p10le", 1, 0, 10},
                                                {"yuv444p10le", 0, 0, 10},
                                                {"gbrp"},
                                                {"nv12", 1, 1, 8, true},
                                                {"p010le", 1, 1, 10, true}}};

// The word after `key`. Another thread's message may run into its end.
std::string_view word_after(std::string_view line, std::string_view key) {
  const size_t start = line.find(key);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(std::min(line.find_first_not_of(' ', start + key.size()), line.size()));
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

FrameFormat reported_frame(std::string_view line) {
  const auto [width, height] = numbers_around('x', word_after(line, " s:"));
  const auto [across, down] = numbers_around('/', word_after(line, " sar:"));
  const std::string_view name = word_after(line, " fmt:");
  const auto* const layout = std::ranges::find(kLayouts, name, &PixelLayout::name);
  return {.timestamp = parse_number<int64_t>(word_after(line, " pts:")),
          .size = {width, height},
          .layout = layout == kLayouts.end() ? nullptr : layout,
          .pixel_aspect = across > 0 && down > 0 ? static_cast<double>(across) / down : 1,
          .is_interlaced = word_after(line, " i:") != "P",
          .is_full_range = name.starts_with("yuvj") || name == "gbrp"};
}

}  // namespace

std::string known_layouts() {
  std::string names;
  for (const PixelLayout& layout : kLayouts) names.append("|").append(layout.name);
  return names.substr(1);
}

void read_report(std::string_view line, std::deque<FrameFormat>& frames) {
  if (!word_after(line, " pts:").empty() && !word_after(line, " iskey:").empty()) {
    frames.push_back(reported_frame(line));
  }
  if (frames.empty()) return;
  FrameFormat& frame = frames.back();
  frame.is_full_range |= word_after(line, "color_range:").starts_with("pc");
  if (const std::string_view word = word_after(line, "color_space:"); !word.empty()) {
    frame.matrix = which_of(word, {"bt709", "bt2020", "bt470bg", "smpte170m", "smpte240m", "fcc"});
  }
  if (const std::string_view word = word_after(line, "color_primaries:"); !word.empty()) {
    frame.primaries = which_of(word, {"bt709", "bt2020", "smpte431", "smpte432"});
  }
  const std::string_view curve = word_after(line, "color_trc:");
  if (curve.starts_with("smpte2084")) frame.curve = ColourSpace::Curve::pq;
  // Encoding again can lose the curve's tag. Next to all video in BT.2020 is a camera's HLG.
  if (curve.starts_with("arib-std-b67") ||
      (curve.starts_with("unknown") && frame.matrix == "bt2020")) {
    frame.curve = ColourSpace::Curve::hlg;
  }
}

ImageSize chroma_size(const FrameFormat& format) {
  return {(format.size.width + format.layout->across) >> format.layout->across,
          (format.size.height + format.layout->down) >> format.layout->down};
}

size_t frame_bytes(const FrameFormat& format) {
  const auto area = [](ImageSize size) { return static_cast<size_t>(size.width) * size.height; };
  return (area(format.size) + 2 * area(chroma_size(format))) * format.layout->sample_bytes();
}

ImageSize shown_size(const FrameFormat& format) {
  const auto stretched = [](int side, double factor) {
    return static_cast<int>(
        std::clamp(std::round(side * std::max(factor, 1.0)), 0.0, 2.0 * kMaxImageSide));
  };
  return {stretched(format.size.width, format.pixel_aspect),
          stretched(format.size.height, 1 / format.pixel_aspect)};
}

}  // namespace splat::capture
