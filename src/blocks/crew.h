// Trains blocks on the cards of one machine.
#pragma once

#include "blocks/cluster.h"
#include "blocks/planned.h"

namespace splat::blocks {

// Gives those that it trained, in order: the others were done.
std::vector<size_t> train_share(const Planned& planned, Share share, Observer& observer);

}  // namespace splat::blocks
