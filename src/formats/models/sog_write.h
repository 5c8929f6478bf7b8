// What writing one SOG and a streamed one have in common.
#pragma once

#include "formats/models/compression.h"
#include "formats/models/formats.h"

namespace splat::sog {

struct Encoding {
  int version = 2;
  std::string notes{};  // From notes_members.
  bool keeps_order = false;
  // The SH palette's size trades the file's size against its error. This keeps a large model of
  // degree 3 under a tenth of its PLY.
  size_t splats_per_entry = 4;
};

// meta.json, and then the images.
std::vector<ZipEntry> encode(const Splats& splats, const Encoding& encoding);

size_t image_bytes(std::span<const ZipEntry> files);

// Refuses splats that SOG would misplace.
void check_positions(const ModelTarget& target, const Splats& splats);

}  // namespace splat::sog
