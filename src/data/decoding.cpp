#include "data/decoding.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/parallel.h"
#include "base/system.h"
#include "base/threads.h"
#include "data/downscale.h"
#include "data/masks.h"
#include "data/photo_source.h"
#include "data/remap.h"
#include "data/upright.h"
#include "splat/error.h"

namespace splat {
namespace {

// One for each facet of a lens. Null if it does not distort.
using Remaps = std::vector<std::shared_ptr<const Remap>>;

// How every shot is read.
struct Reading {
  MaskMeaning masks;
  Colours colours;
  int downscale;
  bool upright;
  bool on_demand;
  std::shared_ptr<const Unzipped> zip;

  [[nodiscard]] bool takes_mask(const Shot& shot) const {
    return !shot.mask.empty() && masks != MaskMeaning::none;
  }
};

bool hides_all(const Mask& mask) { return std::ranges::max(mask.pixels) == 0; }

// At the size of the shot's lens.
struct Uncut {
  Pixels pixels;
  bool has_stretched_mask = false;
  bool is_hidden = false;
};

Uncut read_uncut(const Shot& shot, Turn turn, const Reading& reading, bool with_photo) {
  Uncut uncut;
  std::optional<FittedMask> fitted;
  if (reading.takes_mask(shot)) {
    fitted = read_mask(shot, turn, reading.masks);
    uncut.has_stretched_mask = fitted->stretched;
    uncut.is_hidden = hides_all(fitted->mask);
    if (uncut.is_hidden) return uncut;
  }
  if (with_photo) {
    Photo photo = turned(read_photo(shot.file, reading.colours), turn);
    if (ImageSize{photo.width, photo.height} != shot.lens.size) {
      throw FileError(shot.file, "changed after it was first read");
    }
    if (fitted && reading.masks == MaskMeaning::empty) multiply_alpha(photo, fitted->mask);
    uncut.pixels.photo = std::make_shared<const Photo>(std::move(photo));
  }
  if (fitted && reading.masks == MaskMeaning::ignore) {
    uncut.pixels.mask = std::make_shared<const Mask>(std::move(fitted->mask));
  }
  return uncut;
}

// One facet's part of them.
Pixels cut_out(Pixels pixels, const Remap* remap, int factor) {
  if (remap != nullptr) {
    pixels = each_changed(pixels, [&](const auto& picture) { return remap->apply(picture); });
  }
  pixels = downscale(pixels, factor);
  if (pixels.mask && std::ranges::min(pixels.mask->pixels) == 1) pixels.mask = nullptr;
  return pixels;
}

Pixels shown_as(const Pixels& pixels, Turn shown) {
  if (shown == Turn::kNone) return pixels;
  return each_changed(pixels, [&](const auto& picture) { return turned(picture, shown); });
}

// Decodes again a view that was not kept.
struct Rereader {
  Shot shot;
  Turn turn, shown;
  Facet facet;
  std::shared_ptr<const Remap> remap;  // Null if that was not kept either.
  Reading reading;
  std::optional<Checksums> expected;  // If it has been decoded before.

  [[nodiscard]] Pixels read() const {
    std::optional<Remap> remade;
    if (!remap && shot.lens.distorts()) remade.emplace(shot.lens, facet);
    Pixels pixels = shown_as(cut_out(read_uncut(shot, turn, reading, /*with_photo=*/true).pixels,
                                     remade ? &*remade : remap.get(), reading.downscale),
                             shown);
    if (!expected || checksums_of(pixels) == expected) return pixels;
    throw FileError(shot.file, reading.takes_mask(shot)
                                   ? "it or its mask changed after it was first read"
                                   : "changed after it was first read");
  }

  Pixels operator()() const {
    try {
      return read();
    } catch (const FileError& failure) {
      const std::string text = reading.zip ? reading.zip->renamed(failure.what()) : failure.what();
      if (!expected) throw PhotoError(text);
      throw PhotoError(
          text +
          "; photos that do not fit in --max-host-memory must stay as they are while they "
          "are in use");
    }
  }
};

// The shots of one lens.
struct LensGroup {
  std::vector<ShotEntry*> entries;
  bool keeps_remaps = false;
};

// Masks are read for every split, so that the views that they hide never depend on what is wanted.
void decode_entry(ShotEntry& entry, const LensGroup& group, const Remaps& remaps,
                  const Reading& reading, const std::shared_ptr<PhotoCache>& cache) {
  const Uncut uncut =
      read_uncut(entry.shot, entry.turn, reading, entry.is_wanted && !reading.on_demand);
  entry.has_stretched_mask = uncut.has_stretched_mask;
  const std::vector<View> all = std::exchange(entry.views, {});
  std::vector<std::pair<size_t, Pixels>> parts;
  for (size_t i = 0; i < all.size() && !uncut.is_hidden; ++i) {
    Pixels part = cut_out(uncut.pixels, remaps[i].get(), reading.downscale);
    if (!part.mask || !hides_all(*part.mask)) parts.emplace_back(i, std::move(part));
  }
  const bool is_turned = reading.upright && parts.size() == 1 && !mirrors(entry.shown);
  const Turn shown = is_turned ? entry.shown : Turn::kNone;
  for (const auto& [i, part] : parts) {
    View& view = entry.views.emplace_back(shown == Turn::kNone ? all[i] : turned(all[i], shown));
    if (!entry.is_wanted) continue;
    const Pixels pixels = shown_as(part, shown);
    if (entry.is_kept) {
      view.source = std::make_shared<const PhotoSource>(kept_source(cache, pixels));
      continue;
    }
    Rereader rereader{entry.shot,
                      entry.turn,
                      shown,
                      (*entry.facets)[i],
                      group.keeps_remaps ? remaps[i] : nullptr,
                      reading,
                      reading.on_demand ? std::nullopt : std::optional(checksums_of(pixels))};
    // A host program may change its working folder.
    for (fs::path* file : {&rereader.shot.file, &rereader.shot.mask}) {
      if (!file->empty()) *file = fs::absolute(*file);
    }
    view.source = std::make_shared<const PhotoSource>(
        PhotoSource{cache, std::make_shared<Decoder::element_type>(rereader), false,
                    pixels.mask != nullptr, rereader.expected});
  }
}

size_t kept_bytes(const ShotEntry& entry, const Reading& reading) {
  const size_t bytes = entry.is_wanted ? photo_bytes(entry.views) : 0;
  const bool has_mask = reading.takes_mask(entry.shot) && reading.masks == MaskMeaning::ignore;
  return bytes + (has_mask ? bytes / sizeof(Rgba8) : 0);
}

// A photo's worth for its decoding and for each further step that copies it, and two for a remap
// that other threads do not share.
size_t decoding_bytes(const ShotEntry& entry, const Reading& reading, bool is_only_lens) {
  const Lens& lens = entry.shot.lens;
  const bool is_copied =
      reading.downscale > 1 || entry.turn != Turn::kNone || entry.shown != Turn::kNone;
  size_t copies = is_copied ? 2 : 1;
  if (reading.takes_mask(entry.shot)) ++copies;
  if (lens.distorts()) copies += is_only_lens ? 1 : 3;
  return copies * lens.size.width * lens.size.height * sizeof(Rgba8);
}

// Training photos come first, as they are used again and again.
void choose_kept(std::span<ShotEntry> entries, const Reading& reading, PhotoCache& cache) {
  for (const bool training : {true, false}) {
    for (ShotEntry& entry : entries) {
      if ((entry.shot.split == Split::kTrain) != training) continue;
      entry.is_kept = cache.reserve(kept_bytes(entry, reading));
    }
  }
}

// Making a remap takes longer than decoding a photo, so one that many photos share is worth more.
bool reserve_remaps(const LensGroup& group, const Reading& reading, PhotoCache& cache) {
  const ShotEntry& first = *group.entries.front();
  if (!first.shot.lens.distorts()) return false;
  size_t bytes = 0;
  for (const Facet& facet : *first.facets) bytes += Remap::bytes_for(facet);
  return bytes < group.entries.size() * kept_bytes(first, reading) && cache.reserve(bytes);
}

}  // namespace

void decode_entries(std::span<ShotEntry> entries, const DatasetOptions& options,
                    const std::shared_ptr<const Unzipped>& zip) {
  const Reading reading{options.masks,     options.as_in_0_1 ? Colours::as_stored : Colours::srgb,
                        options.downscale, options.upright,
                        options.on_demand, zip};
  PhotoCache::Sizes sizes{options.max_host_memory > 0 ? options.max_host_memory
                                                      : platform::free_memory_bytes() / 2};
  std::map<Lens, LensGroup> by_lens;
  for (ShotEntry& entry : entries) by_lens[entry.shot.lens].entries.push_back(&entry);
  for (const ShotEntry& entry : entries) {
    sizes.all += kept_bytes(entry, reading);
    sizes.slot = std::max(sizes.slot, decoding_bytes(entry, reading, by_lens.size() == 1));
  }
  const auto cache = std::make_shared<PhotoCache>(sizes);
  const bool all_fit = !options.on_demand && sizes.all + cache->slots() * sizes.slot <= sizes.limit;
  std::vector<const LensGroup*> groups;
  for (auto& [lens, group] : by_lens) {
    group.keeps_remaps = !all_fit && reserve_remaps(group, reading, *cache);
    groups.push_back(&group);
  }
  if (!options.on_demand) choose_kept(entries, reading, *cache);

  const auto is_read = [&](const ShotEntry* entry) {
    return entry->is_wanted || reading.takes_mask(entry->shot);
  };
  const auto decode_group = [&](size_t index) {
    const LensGroup& group = *groups[index];
    const ShotEntry& first = *group.entries.front();
    Remaps remaps(first.facets->size());
    if (first.shot.lens.distorts() && std::ranges::any_of(group.entries, is_read)) {
      std::ranges::transform(*first.facets, remaps.begin(), [&](const Facet& facet) {
        return std::make_shared<const Remap>(first.shot.lens, facet);
      });
    }
    parallel_each(group.entries.size(), [&](size_t i) {
      decode_entry(*group.entries[i], group, remaps, reading, cache);
    });
  };
  with_threads(std::min(thread_count(), cache->slots()),
               [&] { parallel_each(groups.size(), decode_group); });
}

}  // namespace splat
