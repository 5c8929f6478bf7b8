// The file is the magic, a version, the fields in the order of `fields`, and a CRC-32 of all that.
// Numbers are little-endian, and a list starts with its length as 64 bits.
#include "formats/checkpoint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <bit>
#include <cstring>

#include "base/files.h"
#include "splat/error.h"

namespace splat {
namespace {

constexpr std::string_view kMagic = "splat checkpoint";
constexpr uint32_t kVersion = 1;

// Records are stored as they lie in memory: a change to one needs a new version.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(RunPosition) == 56 && sizeof(LogRow) == 48 && sizeof(SplatStatistics) == 32 &&
              sizeof(ViewFit) == 88);

uint32_t checksum(uint32_t so_far, std::string_view bytes) {
  if (bytes.empty()) return so_far;
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class Archive, class AnyCheckpoint>
void fields(Archive& archive, AnyCheckpoint& checkpoint) {
  archive.list(checkpoint.config);
  archive.value(checkpoint.dataset_key);
  archive.value(checkpoint.position);
  archive.list(checkpoint.pace);
  archive.list(checkpoint.log);
  auto& state = checkpoint.state;
  for (auto* splats :
       {&state.splats, &state.first_moments, &state.second_moments, &checkpoint.average}) {
    archive.value(splats->sh_degree);
    archive.flag(splats->antialiased);
    archive.list(splats->means);
    archive.list(splats->log_scales);
    archive.list(splats->rotations);
    archive.list(splats->opacity_logits);
    archive.list(splats->sh);
  }
  archive.list(state.statistics);
  archive.list(checkpoint.views);
}

class FieldWriter {
 public:
  explicit FieldWriter(const std::filesystem::path& path) : file_(path) {}

  void bytes(const void* data, size_t size) {
    const std::string_view piece(static_cast<const char*>(data), size);
    checksum_ = checksum(checksum_, piece);
    file_.write(piece);
  }
  template <class T>
  void value(T item) {
    bytes(&item, sizeof item);
  }
  void flag(bool set) { value<uint8_t>(set ? 1 : 0); }
  template <class List>
  void list(const List& items) {
    value<uint64_t>(items.size());
    bytes(items.data(), items.size() * sizeof(typename List::value_type));
  }
  void commit() {
    value(checksum_);
    file_.commit();
  }

 private:
  FileWriter file_;
  uint32_t checksum_ = 0;
};

FileError damaged(const std::filesystem::path& path) {
  return {path, "the checkpoint is damaged or cut short"};
}

struct FieldReader {
  std::filesystem::path path;
  std::string_view rest;

  void bytes(void* data, size_t size) {
    if (size > rest.size()) throw damaged(path);
    if (size > 0) std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }
  template <class T>
  void value(T& item) {
    bytes(&item, sizeof item);
  }
  void flag(bool& set) {
    uint8_t byte = 0;
    value(byte);
    set = byte != 0;
  }
  template <class List>
  void list(List& items) {
    constexpr size_t kItemSize = sizeof(typename List::value_type);
    uint64_t count = 0;
    value(count);
    if (count > rest.size() / kItemSize) throw damaged(path);
    items.resize(count);
    bytes(items.data(), count * kItemSize);
  }
};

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
  return has_shape(state.splats, count, degree) && has_shape(state.first_moments, count, degree) &&
         has_shape(state.second_moments, count, degree) && state.statistics.size() == count &&
         (checkpoint.position.snapshots == 0 || has_shape(checkpoint.average, count, degree));
}

}  // namespace

bool is_checkpoint(const std::filesystem::path& path) {
  return read_file(path, kMagic.size()) == kMagic;
}

Checkpoint read_checkpoint(const std::filesystem::path& path) {
  if (!is_checkpoint(path)) throw FileError(path, "not a checkpoint");
  const std::string file = read_file(path);
  const std::string_view bytes = file;
  FieldReader reader{path, bytes.substr(kMagic.size())};
  uint32_t version = 0;
  reader.value(version);
  if (version > kVersion) {
    throw FileError(
        path, fmt::format("this splat reads checkpoint version {}, not {}; update splat", kVersion,
                          version));
  }
  Checkpoint checkpoint;
  fields(reader, checkpoint);
  uint32_t stored = 0;
  reader.value(stored);
  if (!reader.rest.empty() || !is_consistent(checkpoint) ||
      stored != checksum(0, bytes.substr(0, bytes.size() - sizeof stored))) {
    throw damaged(path);
  }
  return checkpoint;
}

void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  FieldWriter writer(path);
  writer.bytes(kMagic.data(), kMagic.size());
  writer.value(kVersion);
  fields(writer, checkpoint);
  writer.commit();
}

}  // namespace splat
