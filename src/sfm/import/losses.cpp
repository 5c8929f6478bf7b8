#include "sfm/import/losses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <span>

namespace splat::capture {
namespace {

struct Cause {
  const char* what;
  const char* advice;
};

// In the order of sfm::Loss.
constexpr std::array<Cause, 5> kCauses{{
    {"Too little detail",
     "Blank walls, glass and sky give nothing to match. Include things with texture, in focus and "
     "in good light."},
    {"Too little overlap", "Let each picture share two thirds of its view with the last."},
    {"The camera stood still or only turned", kParallaxAdvice},
    {"A separate part", "Add pictures that lead from one part to the next, or train each alone."},
    {"No pose fits the rest",
     "Keep the scene still, move slowly, and include more than mirrors and repeating patterns."},
}};

// Of pictures that follow each other in one sequence.
std::string name_range(const Pictures& pictures, size_t first, size_t last) {
  const Picture& start = pictures.all[first];
  const Picture& end = pictures.all[last];
  const char* link = last == first + 1 ? ", " : " to ";
  if (!start.photo.empty()) return first == last ? start.name : start.name + link + end.name;
  const auto number = [](const Picture& frame) { return picture_number(frame.name).value_or(0); };
  const std::string numbers = first == last
                                  ? fmt::format("frame {}", number(start))
                                  : fmt::format("frames {}{}{}", number(start), link, number(end));
  const std::string video = fs::path(start.name).parent_path();
  return video.empty() ? numbers : numbers + " of " + video;
}

std::string name_all(const Pictures& pictures, std::span<const uint32_t> members) {
  constexpr size_t kMostRanges = 8;
  const auto sequence = [&](size_t picture) {
    return pictures.shoot.whereabouts[picture].sequence;
  };
  std::vector<std::string> ranges;
  while (!members.empty() && ranges.size() < kMostRanges) {
    size_t count = 1;
    while (count < members.size() && members[count] == members[0] + count &&
           sequence(members[count]) == sequence(members[0])) {
      ++count;
    }
    ranges.push_back(name_range(pictures, members[0], members[count - 1]));
    members = members.subspan(count);
  }
  if (!members.empty()) ranges.push_back(fmt::format("and {} more", members.size()));
  return fmt::to_string(fmt::join(ranges, ", "));
}

}  // namespace

const char* noun_for(const Source& source) {
  if (source.videos.empty()) return "photos";
  return source.photos.empty() ? "frames" : "pictures";
}

std::string describe_losses(const Pictures& pictures, const std::vector<sfm::LostPicture>& lost) {
  constexpr uint32_t kMostParts = 4;  // The smaller ones are named together.
  std::map<sfm::Loss, std::map<uint32_t, std::vector<uint32_t>>> causes;
  for (const auto& [picture, loss, part] : lost) {
    causes[loss][std::min(part, kMostParts)].push_back(picture);
  }
  std::string text;
  for (const auto& [loss, parts] : causes) {
    const Cause& cause = kCauses.at(static_cast<size_t>(loss));
    for (const auto& [part, members] : parts) {
      text += fmt::format("\n{}: {}", part == kMostParts ? "Smaller parts" : cause.what,
                          name_all(pictures, members));
    }
    text += fmt::format("\n  {}", cause.advice);
  }
  return text;
}

}  // namespace splat::capture
