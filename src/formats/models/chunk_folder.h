// Writing a model that is an index and many files.
#pragma once

#include <map>
#include <mutex>

#include "base/files.h"

namespace splat {

inline constexpr std::string_view kTilesetName = "tileset.json";
// Each index has this near its start.
inline constexpr std::string_view kOwnGenerator = R"("generator":"splat")";

// Throws FileError if another program's file is there, whose chunks nothing would clear away.
void require_own_index(const fs::path& index);

uintmax_t bytes_with_chunks(const fs::path& index);

// The files go into a folder beside the index, named after it and their content. So an earlier
// export stays whole until its index is replaced, and no web cache can mix the two.
class ChunkFolder {
 public:
  explicit ChunkFolder(const fs::path& index);

  // From any thread. `name` may have a folder in it.
  void add(const std::string& name, std::string_view bytes);

  // Writes the index, which is given the folder's name, and then removes earlier exports' chunks.
  void commit(const std::function<std::string(const std::string&)>& index_for);

 private:
  fs::path path_;
  FileWriter index_;  // Its lock keeps other writers out.
  Scratch staged_;
  std::mutex mutex_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace splat
