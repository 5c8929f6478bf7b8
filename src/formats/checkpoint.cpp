// The file is the magic, its version and a count of sections, each 32 bits, and then the sections:
//
//   name      a list of bytes
//   version   32 bits
//   required  8 bits: 0 if a reader that cannot read the section may go on without it
//   content   a list of bytes
//   CRC-32    of the above
//
// Numbers are little-endian, and a list starts with its length as 64 bits.
#include "formats/checkpoint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <type_traits>
#include <utility>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/text_reader.h"

namespace splat {
namespace {

constexpr std::string_view kMagic = "splat checkpoint";
constexpr uint32_t kVersion = 2;
constexpr uint32_t kMostSections = 1000;
constexpr std::string_view kStagePrefix = "stage/";
constexpr uint32_t kStageVersion = 1;

// Records are stored as they lie in memory.
static_assert(sizeof(RunPosition) == 56 && sizeof(LogRow) == 48 && sizeof(SplatStatistics) == 32 &&
              sizeof(ViewFit) == 88);

// Each section's name, version and content. New state takes a new line, and keeps its default when
// a file lacks it. A changed record takes a new version, and a migration of the old.
template <class AnyCheckpoint, class Visit>
void each_section(AnyCheckpoint& checkpoint, const Visit& visit) {
  visit("config", 1, checkpoint.config);
  visit("dataset_key", 1, checkpoint.dataset_key);
  visit("position", 1, checkpoint.position);
  visit("pace", 1, checkpoint.pace);
  visit("log", 1, checkpoint.log);
  visit("splats", 1, checkpoint.state.splats);
  visit("first_moments", 1, checkpoint.state.first_moments);
  visit("second_moments", 1, checkpoint.state.second_moments);
  visit("average", 1, checkpoint.average);
  visit("statistics", 1, checkpoint.state.statistics);
  visit("views", 1, checkpoint.views);
  visit("adam_origin", 1, checkpoint.adam_origin);
  visit("has_extra_loss", 1, checkpoint.has_extra_loss);
  for (auto& [name, values] : checkpoint.stages) {
    visit(std::string(kStagePrefix) + name, kStageVersion, values);
  }
}

template <class T>
concept StoredAsList = requires(T items) { items.data(); };

template <class T>
std::string_view stored_bytes(const T* items, size_t count = 1) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

// Hands the bytes of each item to `sink`, in pieces.
template <class Sink, class T, class... More>
void put_fields(const Sink& sink, const T& item, const More&... more) {
  if constexpr (std::is_same_v<T, Splats>) {
    put_fields(sink, item.sh_degree, item.antialiased, item.means, item.log_scales, item.rotations,
               item.opacity_logits, item.sh);
  } else if constexpr (StoredAsList<T>) {
    put_fields(sink, uint64_t{item.size()});
    if (!item.empty()) sink(stored_bytes(item.data(), item.size()));
  } else {
    sink(stored_bytes(&item));
  }
  if constexpr (sizeof...(more) > 0) put_fields(sink, more...);
}

template <class T, class... More>
void get_fields(ByteReader& reader, T& item, More&... more) {
  if constexpr (std::is_same_v<T, Splats>) {
    get_fields(reader, item.sh_degree, item.antialiased, item.means, item.log_scales,
               item.rotations, item.opacity_logits, item.sh);
  } else if constexpr (StoredAsList<T>) {
    const auto count = reader.read<uint64_t>();
    const std::string_view bytes = reader.take(count, sizeof(typename T::value_type));
    item.resize(count);
    if (count > 0) std::memcpy(item.data(), bytes.data(), bytes.size());
  } else if constexpr (std::is_same_v<T, bool>) {
    item = reader.read<uint8_t>() != 0;
  } else {
    item = reader.read<T>();
  }
  if constexpr (sizeof...(more) > 0) get_fields(reader, more...);
}

uint32_t checksum(uint32_t so_far, std::string_view bytes) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// Reads the CRC-32 of the bytes from `start` to here.
void check_since(const char* start, ByteReader& reader, std::string_view what) {
  const std::string_view covered(start, std::to_address(reader.take(0).begin()));
  if (reader.read<uint32_t>() != checksum(0, covered)) {
    reader.fail(fmt::format("is damaged: {} does not match its checksum", what));
  }
}

struct StoredSection {
  uint32_t version = 0;
  bool required = true;
  std::string_view content;
};

std::map<std::string_view, StoredSection> stored_sections(ByteReader& reader) {
  std::map<std::string_view, StoredSection> sections;
  const auto count = reader.read<uint32_t>();
  if (count > kMostSections) reader.fail(fmt::format("is damaged: it claims {} sections", count));
  while (sections.size() < count) {
    const char* start = reader.take(0).data();
    const std::string_view name = reader.take(reader.read<uint64_t>());
    StoredSection section;
    get_fields(reader, section.version, section.required);
    section.content = reader.take(reader.read<uint64_t>());
    check_since(start, reader, "its section " + excerpt(name));
    if (!sections.emplace(name, section).second) {
      reader.fail(fmt::format("is damaged: it has two sections {}", excerpt(name)));
    }
  }
  return sections;
}

Checkpoint read_sections(const fs::path& path, ByteReader& reader) {
  auto unread = stored_sections(reader);
  Checkpoint checkpoint;
  for (const auto& [name, section] : unread) {
    if (name.starts_with(kStagePrefix) && section.version == kStageVersion) {
      checkpoint.stages.try_emplace(std::string(name.substr(kStagePrefix.size())));
    }
  }
  each_section(checkpoint, [&](std::string_view name, uint32_t version, auto& content) {
    const auto found = unread.find(name);
    if (found == unread.end() || found->second.version != version) return;
    ByteReader fields(path, found->second.content);
    get_fields(fields, content);
    fields.expect_end();
    unread.erase(found);
  });
  for (const auto& [name, section] : unread) {
    if (section.required) {
      reader.fail(fmt::format("this splat cannot read version {} of its section {}; update splat",
                              section.version, excerpt(name)));
    }
  }
  return checkpoint;
}

// Release 0.1.0 wrote these contents one after another, and a CRC-32 of the whole file.
Checkpoint migrate_version_1(const char* start, ByteReader& reader) {
  Checkpoint checkpoint;
  TrainingState& state = checkpoint.state;
  get_fields(reader, checkpoint.config, checkpoint.dataset_key, checkpoint.position,
             checkpoint.pace, checkpoint.log, state.splats, state.first_moments,
             state.second_moments, checkpoint.average, state.statistics, checkpoint.views);
  check_since(start, reader, "it");
  return checkpoint;
}

bool has_shape(const Splats& splats, size_t count, int degree) {
  return splats.sh_degree == degree && degree >= 0 && degree <= kMaxShDegree &&
         splats.means.size() == count && splats.log_scales.size() == count &&
         splats.rotations.size() == count && splats.opacity_logits.size() == count &&
         splats.sh.size() == count * sh_count(degree);
}

bool is_consistent(const Checkpoint& checkpoint) {
  const TrainingState& state = checkpoint.state;
  const size_t count = state.splats.size();
  const int degree = state.splats.sh_degree;
  return checkpoint.adam_origin <= checkpoint.position.step &&
         has_shape(state.splats, count, degree) && has_shape(state.first_moments, count, degree) &&
         has_shape(state.second_moments, count, degree) && state.statistics.size() == count &&
         (checkpoint.position.snapshots == 0 || has_shape(checkpoint.average, count, degree));
}

}  // namespace

bool is_checkpoint(const fs::path& path) { return read_file(path, kMagic.size()) == kMagic; }

Checkpoint read_checkpoint(const fs::path& path) {
  if (!is_checkpoint(path)) throw FileError(path, "not a checkpoint");
  const MappedFile file(path);
  ByteReader reader(path, file.bytes());
  const char* start = reader.take(kMagic.size()).data();
  const auto version = reader.read<uint32_t>();
  if (version > kVersion) {
    reader.fail(fmt::format("this splat reads checkpoint version {}, not {}; update splat",
                            kVersion, version));
  }
  Checkpoint checkpoint =
      version == kVersion ? read_sections(path, reader) : migrate_version_1(start, reader);
  reader.expect_end();
  if (!is_consistent(checkpoint)) reader.fail("is damaged: its arrays differ in length");
  return checkpoint;
}

void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint) {
  FileWriter file(path);
  uint32_t crc = 0;
  std::string small_pieces;
  const auto write = [&](std::string_view piece) {
    constexpr size_t kWorthAWrite = 4096;
    crc = checksum(crc, piece);
    if (piece.size() < kWorthAWrite) {
      small_pieces += piece;
    } else {
      file.write(std::exchange(small_pieces, {}));
      file.write(piece);
    }
  };
  uint32_t count = 0;
  each_section(checkpoint, [&](const auto&...) { ++count; });
  write(kMagic);
  put_fields(write, kVersion, count);
  each_section(checkpoint, [&](std::string_view name, uint32_t version, const auto& content) {
    constexpr bool kRequired = true;
    uint64_t length = 0;
    put_fields([&](std::string_view piece) { length += piece.size(); }, content);
    crc = 0;
    put_fields(write, name, version, kRequired, length, content);
    put_fields(write, std::exchange(crc, 0));  // A copy, as writing changes it.
  });
  file.write(small_pieces);
  file.commit();
}

}  // namespace splat
