// From a shot's files to the pixels of its views.
#pragma once

#include "data/capture.h"
#include "data/dataset_io.h"
#include "data/facets.h"
#include "data/unzipped.h"
#include "formats/images/orientation.h"

namespace splat {

// A shot on its way to becoming views.
struct ShotEntry {
  Shot shot;
  std::string name;
  Turn turn = Turn::kNone;   // That the photo had been given when it was posed.
  Turn shown = Turn::kNone;  // That it still needs, to be shown upright.
  const std::vector<Facet>* facets = nullptr;
  std::vector<View> views;  // One for each facet that its mask does not hide.
  bool has_stretched_mask = false;
  bool is_drawn = false;
  bool is_wanted = false;  // Whether its views get pixels.
  bool is_kept = false;    // Whether those stay in memory.
};

// Decodes each wanted photo once, so that a broken one is refused now, and keeps those that fit in
// `options.max_host_memory`. Drops the views that masks hide, and turns the others upright if that
// is asked for. `zip` holds the files, if it is not null, and lasts while a view needs it.
void decode_entries(std::span<ShotEntry> entries, const DatasetOptions& options,
                    const std::shared_ptr<const Unzipped>& zip);

}  // namespace splat
