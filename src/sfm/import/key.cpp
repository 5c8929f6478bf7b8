#include "sfm/import/key.h"

#include <fmt/format.h>

#include <fstream>

#include "base/parallel.h"
#include "splat/error.h"

namespace splat::capture {

void Key::add(std::string_view bytes) {
  uint64_t value = value_;
  for (const unsigned char byte : bytes) value = (value ^ byte) * 0x100000001b3;
  value_ = value;
}

void Key::add_file(const fs::path& path) {
  constexpr uint64_t kSamples = 16;
  constexpr uint64_t kSampleBytes = 16384;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError(path, "cannot read: " + std::generic_category().message(errno));
  const uint64_t size = fs::file_size(path);
  add(fmt::format("/{}/", size));
  std::string sample(std::min(size, kSampleBytes), '\0');
  for (uint64_t i = 0; i < kSamples; ++i) {
    if (i == 0 || size > sample.size()) {
      file.seekg(static_cast<std::streamoff>((size - sample.size()) * i / (kSamples - 1)));
      file.read(sample.data(), std::ssize(sample));
    }
    add(sample);
  }
}

std::string Key::text() const { return fmt::format("{:016x}", value_); }

std::string key_of(const Source& source) {
  if (source.is_video) return older_key_of(source);
  std::vector<std::string> names = source.photos;
  for (const fs::path& video : source.videos) {
    names.push_back(video.lexically_relative(source.photo_folder));
  }
  std::vector<Key> files(names.size());
  parallel_each(names.size(), [&](size_t i) { files[i].add_file(source.photo_folder / names[i]); });
  Key key;
  for (size_t i = 0; i < names.size(); ++i) key.add(names[i] + "/" + files[i].text());
  return key.text();
}

std::string older_key_of(const Source& source) {
  Key key;
  if (source.is_video) key.add_file(source.path);
  for (const std::string& name : source.photos) {
    key.add(name);
    key.add_file(source.photo_folder / name);
  }
  return key.text();
}

}  // namespace splat::capture
