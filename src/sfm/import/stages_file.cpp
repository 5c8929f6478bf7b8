// After the heading come blocks, each a count, that many values as they lie in memory, and their
// CRC-32: keypoints and descriptors for each picture, then the pairs, then each pair's matches.
#include "sfm/import/stages_file.h"

#include <zlib.h>

#include <algorithm>
#include <span>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/ranges.h"

namespace splat::capture {
namespace {

// Raise it when the format changes, or what solve() finds in the same pictures.
constexpr int kStagesVersion = 1;

std::string stages_heading(std::string_view origin, bool has_matches) {
  return fmt::format("splat stages {} {} {}\n", kStagesVersion, origin,
                     has_matches ? "matches" : "features");
}

template <class T>
uint64_t block_checksum(const std::vector<T>& values) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(T));
}

template <class T>
void write_block(FileWriter& file, const std::vector<T>& values) {
  const uint64_t count = values.size();
  const uint64_t checksum = block_checksum(values);
  file.write_values(std::span(&count, 1));
  file.write_values(std::span(values));
  file.write_values(std::span(&checksum, 1));
}

template <class T>
std::vector<T> read_block(ByteReader& reader) {
  const std::string_view bytes = reader.take(reader.read<uint64_t>(), sizeof(T));
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  if (reader.read<uint64_t>() != block_checksum(values)) reader.fail("is damaged");
  return values;
}

// Descriptors may have been dropped once there were matches.
sfm::Features read_features(ByteReader& reader, ImageSize size, bool has_matches) {
  sfm::Features features{read_block<sfm::Keypoint>(reader), read_block<sfm::Descriptor>(reader)};
  const size_t count = features.keypoints.size();
  const auto is_inside = [&](const sfm::Keypoint& point) {
    return point.x >= 0 && point.x <= size.width && point.y >= 0 && point.y <= size.height;
  };
  const bool is_described =
      features.descriptors.size() == count || (has_matches && features.descriptors.empty());
  if (count > sfm::kMostFeatures || !is_described ||
      !std::ranges::all_of(features.keypoints, is_inside)) {
    reader.fail("has features that do not fit their picture");
  }
  return features;
}

std::vector<sfm::PairMatches> read_matches(ByteReader& reader,
                                           const std::vector<sfm::Features>& features) {
  return mapped(read_block<sfm::Pair>(reader), [&](sfm::Pair pair) {
    sfm::PairMatches found{pair, read_block<sfm::Match>(reader)};
    const auto exists = [&](sfm::Match match) {
      return match.a < features[pair.a].keypoints.size() &&
             match.b < features[pair.b].keypoints.size();
    };
    if (pair.a >= pair.b || pair.b >= features.size() ||
        !std::ranges::all_of(found.matches, exists)) {
      reader.fail("has matches of features that it lacks");
    }
    return found;
  });
}

}  // namespace

void write_stages(const fs::path& path, std::string_view origin, const sfm::Finished& finished) {
  FileWriter file(path);
  file.write(stages_heading(origin, finished.matches.has_value()));
  for (const sfm::Features& features : *finished.features) {
    write_block(file, features.keypoints);
    write_block(file, features.descriptors);
  }
  if (finished.matches) {
    write_block(file, mapped(*finished.matches, &sfm::PairMatches::pair));
    for (const sfm::PairMatches& pair : *finished.matches) write_block(file, pair.matches);
  }
  file.commit();
}

sfm::Finished read_stages(const fs::path& path, std::string_view origin, const sfm::Shoot& shoot) {
  const MappedFile file(path);
  const bool has_matches = file.bytes().starts_with(stages_heading(origin, true));
  const std::string heading = stages_heading(origin, has_matches);
  if (!file.bytes().starts_with(heading)) return {};
  ByteReader reader(path, file.bytes());
  reader.take(heading.size());
  sfm::Finished finished{mapped(shoot.lens_of, [&](uint32_t lens) {
    return read_features(reader, shoot.lenses[lens].size, has_matches);
  })};
  if (has_matches) finished.matches = read_matches(reader, *finished.features);
  reader.expect_end();
  return finished;
}

}  // namespace splat::capture
