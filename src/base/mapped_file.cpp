#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <functional>

#include "base/files.h"

namespace splat {

MappedFile::MappedFile(const fs::path& path, size_t limit) {
  // A mapped file that another program cuts short ends this one, so few files take that risk.
  constexpr size_t kSmallestMapped = size_t{128} << 20;
  std::error_code no_size;
  size_ = fs::file_size(path, no_size);
  if (!no_size && size_ >= kSmallestMapped && size_ <= limit) {
    if (const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
      void* const map = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
      close(descriptor);
      if (map != MAP_FAILED) map_ = map;
    }
  }
  if (map_ == nullptr) copy_ = read_file(path, limit);
}

void MappedFile::release(std::string_view part) const {
  const std::less<> before;
  if (map_ == nullptr || before(part.data(), bytes().data()) ||
      !before(part.data(), bytes().data() + size_))
    return;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t first = part.data() - bytes().data();
  madvise(static_cast<char*>(map_) + first / page * page, part.size() + first % page,
          MADV_DONTNEED);
}

MappedFile::~MappedFile() {
  if (map_ != nullptr) munmap(map_, size_);
}

}  // namespace splat
