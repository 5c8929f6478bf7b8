// The model of a run in blocks, which need not fit in memory.
#pragma once

#include <set>

#include "blocks/frustum.h"
#include "formats/models/ply_parts.h"
#include "train/evaluate.h"

namespace splat::blocks {

class MergedModel {
 public:
  // As PlyInParts.
  MergedModel(const fs::path& path, size_t count, const Splats& like, const WriteOptions& notes)
      : file_(path, count, like, notes) {}

  // Neighbours in the list should be near in space, as they are in a trained model.
  void append(const Splats& splats);
  void commit() { file_.commit(); }

  // The rest is for after commit().

  // All the splats that this view can show, and some more.
  [[nodiscard]] Splats shown_by(const View& view) const;
  // As evaluate(). The engine holds about as many splats as the largest part had, or what one view
  // shows if that is more.
  Scores score(Engine& engine, std::vector<View> views, Vec3f background, const Response& response,
               const std::function<void(size_t)>& starting) const;

 private:
  struct Chunk {
    Rows rows;
    Ball bounds;
  };

  [[nodiscard]] std::vector<size_t> chunks_in(const View& view) const;
  [[nodiscard]] Splats read(const std::set<size_t>& chunks) const;

  PlyInParts file_;
  std::vector<Chunk> chunks_;
  size_t count_ = 0;
  size_t most_chunks_ = 0;  // Of one part.
};

}  // namespace splat::blocks
