// libFuzzer entry points for datasets. Each writes its input to a file; any input must give a
// result or an Error.
#include <unistd.h>

#include <array>
#include <fstream>

#include "io/datasets/dataset_io.h"
#include "io/files.h"
#include "io/images/codecs.h"
#include "io/images/orientation.h"
#include "io/models/compression.h"
#include "splat/error.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

class Folder {
 public:
  Folder() { make_folder(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  [[nodiscard]] fs::path put(const std::string& name, std::string_view bytes) const {
    std::ofstream(path / name, std::ios::binary) << bytes;
    return path / name;
  }

  const fs::path path = fs::temp_directory_path() / ("splat-fuzz-" + std::to_string(getpid()));
};

template <class Read>
int survive(const Read& read) {
  constexpr int kKeepInput = 0;
  static const Folder folder;
  try {
    read(folder);
  } catch (const Error&) {
    return kKeepInput;
  }
  return kKeepInput;
}

// The input is the files, with "====" between them. They join a photo, a.png, in an archive, so
// that no name in them can lead to another file.
int survive_files(std::string_view rest, const std::array<const char*, 3>& names) {
  return survive([&](const Folder& folder) {
    std::vector<ZipEntry> entries{{"a.png", encode_png(Photo(8, 6))}};
    for (const char* name : names) {
      const std::string_view part = rest.substr(0, rest.find("===="));
      rest.remove_prefix(std::min(rest.size(), part.size() + 4));
      entries.push_back({name, std::string(part)});
    }
    read_dataset(folder.put("a.zip", make_zip(entries)));
  });
}

}  // namespace

extern "C" {
int fuzz_colmap_binary(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.bin", "images.bin", "points3D.bin"});
}
int fuzz_colmap_text(const char* data, size_t size) {
  return survive_files({data, size}, {"cameras.txt", "images.txt", "points3D.txt"});
}
int fuzz_transforms(const char* data, size_t size) {
  return survive_files({data, size}, {"transforms.json", "points.ply", "b.png"});
}
int fuzz_dataset_zip(const char* data, size_t size) {
  return survive([&](const Folder& folder) { survey_dataset(folder.put("a.zip", {data, size})); });
}
int fuzz_photo(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    const fs::path path = folder.put("photo", {data, size});
    const ImageSize claimed = read_photo_size(path);
    if (claimed.width * claimed.height <= 1 << 20) turned(read_photo(path), read_turn(path));
  });
}
}

}  // namespace splat
