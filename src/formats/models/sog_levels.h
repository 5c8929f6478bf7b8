// A streamed SOG whose chunks are read only when they are wanted.
#pragma once

#include <memory>

#include "formats/models/formats.h"
#include "model/levels.h"

namespace splat {

class SogLevels final : public LevelSource {
 public:
  // The source is the index, whose bytes are not kept. The sky is one of the leaves.
  SogLevels(const ModelSource& source, Fetch fetch);

  // What the file notes, with no splats.
  [[nodiscard]] const ModelFile& notes() const { return notes_; }
  [[nodiscard]] std::vector<Answer> read(std::span<const Wish> wishes) const override;

 private:
  struct Place {
    size_t file, offset;
  };

  void add_leaves(const JsonReader& node, int depth);
  [[nodiscard]] ModelFile read_chunk(size_t file) const;

  ModelSource source_;
  Fetch fetch_;
  std::vector<std::string> files_;
  std::vector<std::vector<Place>> places_;  // Of each leaf's steps.
  Vec3d first_origin_{};                    // That the chunks are brought to.
  ModelFile notes_{ModelFormat::sog};
};

// Null unless the file is named as the index of a streamed SOG is.
std::unique_ptr<SogLevels> open_sog_levels(const fs::path& path);

}  // namespace splat
