// A standard PLY that is too large for memory: it is written, and read back, a part at a time.
#pragma once

#include <span>

#include "base/files.h"
#include "formats/models/model.h"

namespace splat {

struct Rows {
  size_t first, count;
};

class PlyInParts {
 public:
  // The parts must have `count` splats in all, of the degree and the mark of `like`.
  PlyInParts(const fs::path& path, size_t count, const Splats& like, const WriteOptions& options);

  void append(const Splats& splats);
  void commit() { file_.commit(); }
  // After commit().
  [[nodiscard]] Splats read(std::span<const Rows> runs) const;

 private:
  fs::path path_;
  FileWriter file_;
  int sh_degree_;
  bool antialiased_;
  size_t header_bytes_ = 0;
};

}  // namespace splat
