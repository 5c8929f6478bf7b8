// The model of a run in blocks, which need not fit in memory.
#pragma once

#include "blocks/frustum.h"
#include "formats/models/ply_parts.h"

namespace splat::blocks {

class MergedModel {
 public:
  static constexpr size_t kChunkRows = 1024;
  // Up to that many splats that lie together.
  struct Chunk {
    Rows rows;
    Ball bounds;
  };

  // As PlyInParts.
  MergedModel(const fs::path& path, size_t count, const Splats& like, const WriteOptions& notes)
      : file_(path, count, like, notes) {}

  // Neighbours in the list should be near in space, as they are in a trained model.
  void append(const Splats& splats);
  void commit() { file_.commit(); }

  // The rest is for after commit().

  [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }
  // Those that the camera may show, in order. There is at least one.
  [[nodiscard]] std::vector<size_t> chunks_in(const Camera& camera) const;
  [[nodiscard]] Splats read(std::span<const size_t> chunks) const;

 private:
  PlyInParts file_;
  std::vector<Chunk> chunks_;
  size_t count_ = 0;
};

}  // namespace splat::blocks
