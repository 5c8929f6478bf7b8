#include "formats/models/chunk_folder.h"

#include <algorithm>

#include "base/errors.h"
#include "base/sha256.h"

namespace splat {
namespace {

constexpr size_t kHashDigits = 16;

fs::path home_of(const fs::path& index) {
  return index.has_parent_path() ? index.parent_path() : ".";
}

std::string chunks_prefix(const fs::path& index) { return index.stem().string() + "-"; }

std::vector<fs::path> entries_in(const fs::path& folder) {
  std::error_code unread;
  return {fs::directory_iterator(folder, unread), fs::directory_iterator()};
}

std::vector<fs::path> chunk_folders_of(const fs::path& index) {
  const std::string prefix = chunks_prefix(index);
  std::vector<fs::path> folders = entries_in(home_of(index));
  std::erase_if(folders, [&](const fs::path& path) {
    const std::string name = path.filename();
    return name.size() != prefix.size() + kHashDigits || !name.starts_with(prefix) ||
           name.find_first_not_of("0123456789abcdef", prefix.size()) != std::string::npos ||
           !fs::is_directory(path);
  });
  return folders;
}

fs::path with_home_made(const fs::path& index) {
  require_own_index(index);
  make_folder(home_of(index));
  return index;
}

// Anything else that was put there stays, with the folders that hold it.
void remove_chunks(const fs::path& path) {
  std::error_code kept;
  const bool is_folder = fs::is_directory(fs::symlink_status(path, kept));
  if (is_folder) {
    for (const fs::path& inner : entries_in(path)) remove_chunks(inner);
  }
  if (is_folder || path.filename() == "meta.json" || path.extension() == ".webp" ||
      path.extension() == ".glb") {
    fs::remove(path, kept);
  }
}

}  // namespace

void require_own_index(const fs::path& index) {
  constexpr size_t kHeadBytes = 256;
  if (is_file(index) && read_file(index, kHeadBytes).find(kOwnGenerator) == std::string::npos)
    throw FileError(index, "is not from splat, so it is not replaced; choose another folder");
}

uintmax_t bytes_with_chunks(const fs::path& index) {
  uintmax_t bytes = fs::file_size(index);
  for (const fs::path& folder : chunk_folders_of(index)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
      bytes += entry.is_regular_file() ? entry.file_size() : 0;
  }
  return bytes;
}

ChunkFolder::ChunkFolder(const fs::path& index)
    : path_(with_home_made(index)), index_(index), staged_([&] {
        const fs::path path = partial_of(home_of(index) / (chunks_prefix(index) + "chunks"));
        std::error_code absent;
        fs::remove_all(path, absent);
        make_folder(path);
        return path;
      }) {}

void ChunkFolder::add(const std::string& name, std::string_view bytes) {
  const fs::path path = staged_.path() / name;
  if (!is_there(path.parent_path())) {
    const auto held = hold_scratch();
    make_folder(path.parent_path());
  }
  write_file(path, bytes);
  std::string hash = platform::sha256(bytes);
  const std::scoped_lock lock(mutex_);
  hashes_[name] = std::move(hash);
}

void ChunkFolder::commit(const std::function<std::string(const std::string&)>& index_for) {
  std::string all;
  for (const auto& [file, hash] : hashes_) all.append(file).append(hash);
  const std::string name = chunks_prefix(path_) + platform::sha256(all).substr(0, kHashDigits);
  index_.write(index_for(name));
  const fs::path target = home_of(path_) / name;
  std::error_code error;
  if (is_there(target)) {
    // The same export is there, but may have lost files.
    for (auto file = hashes_.begin(); file != hashes_.end() && !error; ++file) {
      make_folder((target / file->first).parent_path());
      fs::rename(staged_.path() / file->first, target / file->first, error);
    }
    sync_tree(target);
  } else {
    error.assign(staged_.keep_as(target), std::generic_category());
    sync_path(home_of(path_));
  }
  if (error) throw file_error(target, "cannot write: {}", error.message());
  index_.commit();
  for (const fs::path& folder : chunk_folders_of(path_)) {
    if (folder != target) remove_chunks(folder);
  }
}

}  // namespace splat
