// What a block starts from. None of this needs the card.
#pragma once

#include "config/settings.h"
#include "data/dataset.h"
#include "train/part.h"

namespace splat::blocks {

// Scouts the block's photos, and tells the part what it found. Gives new seeds in the cell and its
// margin, and beyond them the coarse splats that the photos show. Without those, a block would grow
// floaters to explain the rest of each photo.
Splats first_splats(const Dataset& dataset, const Settings& settings, Splats surroundings,
                    Part& part);

}  // namespace splat::blocks
