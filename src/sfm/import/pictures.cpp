#include "sfm/import/pictures.h"

#include <fmt/format.h>

#include "base/numbers.h"

namespace splat::capture {

std::vector<int> reductions_of(const Pictures& pictures) {
  std::vector<int> reductions(pictures.files.size());
  for (const Group& group : pictures.groups) {
    for (const size_t member : group.members) reductions[member] = group.reduction;
  }
  return reductions;
}

std::string picture_name(size_t number) { return fmt::format("{:06}.jpg", number); }

std::optional<size_t> picture_number(const fs::path& path) {
  const std::optional<size_t> number = parse_number<size_t>(path.stem().string());
  return number && path.filename() == picture_name(*number) ? number : std::nullopt;
}

}  // namespace splat::capture
