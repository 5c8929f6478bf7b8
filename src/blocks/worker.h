#pragma once

#include <mutex>

#include "blocks/planned.h"

namespace splat::blocks {

// Where a block is trained. Workers that share a card take turns on it, and meanwhile read and
// write.
struct Station {
  Settings settings;
  std::mutex* card = nullptr;
};

// Trains a block from its checkpoint, if it has one. It waits for any other worker that has the
// block, and gives false if that left nothing to do. One that is stopped throws.
bool train_block(const Planned& planned, size_t block, const Station& station, Observer& observer);

}  // namespace splat::blocks
