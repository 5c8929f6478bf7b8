#include "data/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "data/decoding.h"
#include "data/downscale.h"
#include "data/file_finder.h"
#include "data/gps.h"
#include "data/limits.h"
#include "data/splitting.h"
#include "data/surround.h"
#include "data/upright.h"
#include "math/turns.h"

namespace splat {
namespace {

std::vector<Shot*> shots_of(std::vector<ShotEntry>& entries) {
  return mapped(entries, [](ShotEntry& entry) { return &entry.shot; });
}

// Counts the entries that `match` and names the first. Empty if there is none.
template <class Predicate>
std::optional<std::string> tally(const std::vector<ShotEntry>& entries, std::string_view what,
                                 Predicate match) {
  const auto first = std::ranges::find_if(entries, match);
  if (first == entries.end()) return std::nullopt;
  return fmt::format("{} of {} photos {}, such as {}", std::ranges::count_if(entries, match),
                     entries.size(), what, excerpt(first->shot.name));
}

// Drops the entries that `is_lost`, with a warning. Losing all the training views is an error.
template <class Predicate>
void skip_entries(std::vector<ShotEntry>& entries, Capture& capture, std::string_view reason,
                  Predicate is_lost) {
  const std::optional<std::string> message = tally(entries, reason, is_lost);
  if (!message) return;
  std::erase_if(entries, [&](const ShotEntry& entry) { return std::invoke(is_lost, entry); });
  if (std::ranges::none_of(entries,
                           [](const ShotEntry& e) { return e.shot.split == Split::kTrain; })) {
    throw FileError(capture.photo_folder, *message);
  }
  capture.warnings.push_back(*message + "; they were skipped");
}

// Where a.jpg and a.png were both posed and one is gone, the other must not stand in for it.
void forget_stand_ins(std::vector<ShotEntry>& entries) {
  const auto is_own = [](const Shot& shot) {
    return fs::path(shot.name).filename() == shot.file.filename();
  };
  std::set<fs::path> owned;
  for (const ShotEntry& entry : entries) {
    if (is_own(entry.shot)) owned.insert(entry.shot.file);
  }
  for (ShotEntry& entry : entries) {
    if (!is_own(entry.shot) && owned.contains(entry.shot.file)) entry.shot.file.clear();
  }
}

void fit_to_photo(ShotEntry& entry) {
  Shot& shot = entry.shot;
  const ImageSize size = read_photo_size(shot.file);
  std::optional<Lens> fitted = resized(shot.lens, size);
  const PhotoTags tags = read_photo_tags(shot.file);
  if (!fitted) entry.turn = tags.other_turn();
  entry.shown = tags.turn();
  // A HEIC is decoded upright, so there the turn is away from how it is shown.
  if (!fitted) entry.shown = entry.shown == entry.turn ? Turn::kNone : inverse(entry.turn);
  if (swaps_sides(entry.turn)) fitted = resized(shot.lens, {size.height, size.width});
  if (!fitted) {
    throw file_error(shot.file,
                     "is {}x{}, but its camera is {}x{}; was it cropped or turned after posing?",
                     size.width, size.height, shot.lens.size.width, shot.lens.size.height);
  }
  shot.lens = *fitted;
  if (!tags.exif) return;
  shot.log_exposure = log_exposure_in(*tags.exif);
  shot.fix = fix_of(*tags.exif);
}

// A lens that is not possible may hold a NaN, and so cannot be a key.
void find_facets(std::vector<ShotEntry>& entries, std::map<Lens, std::vector<Facet>>& by_lens) {
  for (ShotEntry& entry : entries) {
    entry.facets = &by_lens[is_possible(entry.shot.lens) ? entry.shot.lens : Lens{}];
  }
  const auto lenses = mapped(by_lens, [](auto& lens) { return &lens; });
  parallel_each(lenses.size(), [&](size_t i) { lenses[i]->second = facets_of(lenses[i]->first); });
}

// The member of a Dataset or of Splits that stands for `split`.
template <class BySplit>
auto& select(BySplit& choices, Split split) {
  if (split == Split::kTrain) return choices.train;
  return split == Split::kVal ? choices.val : choices.test;
}

int choose_factor(const std::vector<ShotEntry>& entries, Capture& capture, int asked,
                  const DatasetOptions& options) {
  if (options.downscale != 0 && !options.as_in_0_1) return asked;
  constexpr double kMaxDatasetPixelsOf01 = uint64_t{1} << 32;
  double largest = 0;
  double total = 0;
  for (const ShotEntry& entry : entries) {
    for (const Facet& facet : *entry.facets) {
      const double pixels =
          static_cast<double>(facet.pinhole.size.width) * facet.pinhole.size.height;
      largest = std::max(largest, pixels);
      total += pixels;
    }
  }
  const double excess =
      std::max(largest / kMaxViewPixels, options.as_in_0_1 ? total / kMaxDatasetPixelsOf01 : 0);
  const int needed = static_cast<int>(std::ceil(std::sqrt(excess)));
  if (needed <= asked) return asked;
  capture.warnings.push_back(
      fmt::format("the views are downscaled by {}, to stay within {:.0f} megapixels each{}", needed,
                  kMaxViewPixels / 1e6, options.as_in_0_1 ? " and 16 GiB in all" : ""));
  return needed;
}

View make_view(const ShotEntry& entry, const Facet& facet, int factor) {
  const Lens& pinhole = facet.pinhole;
  View view{.name = entry.name,
            .camera = {pinhole.size.width, pinhole.size.height, pinhole.fx, pinhole.fy, pinhole.cx,
                       pinhole.cy, entry.shot.rotation, entry.shot.translation},
            .up = shown_top(entry.shown),
            .id = entry.shot.id};
  if (!facet.side.empty()) {
    const size_t suffix = fs::path(view.name).extension().native().size();
    view.name.insert(view.name.size() - suffix, fmt::format("_{}", facet.side));
    const Mat3<double>& axes = facet.axes;
    view.camera.rotation = product(axes, entry.shot.rotation);
    view.camera.translation = axes * entry.shot.translation;
    view.up = axes * view.up;
  }
  view.camera = downscale(view.camera, factor);
  return view;
}

int asked_factor(const std::vector<ShotEntry>& entries, const DatasetOptions& options) {
  if (options.downscale != 0) return options.downscale;
  if (!options.pick_downscale) return 1;
  std::vector<Camera> cameras;
  for (const ShotEntry& entry : entries) {
    if (entry.shot.split != Split::kTrain) continue;
    for (const Facet& facet : *entry.facets) cameras.push_back(make_view(entry, facet, 1).camera);
  }
  return options.pick_downscale(cameras);
}

// Gives the number of photos that have a mask.
size_t report_masks(const std::vector<ShotEntry>& entries, Capture& capture, MaskMeaning meaning) {
  const auto has_mask = [](const ShotEntry& entry) { return !entry.shot.mask.empty(); };
  constexpr std::array kEffects{"what they hide is ignored (data.masks = ignore)",
                                "what they hide is empty space (data.masks = empty)",
                                "they are not used (data.masks = none)"};
  if (const auto found = tally(entries, "have masks", has_mask)) {
    capture.warnings.push_back(*found + "; " + kEffects.at(static_cast<size_t>(meaning)));
  }
  if (const auto found =
          tally(entries, "have a mask of another shape", &ShotEntry::has_stretched_mask)) {
    capture.warnings.push_back(*found + "; it was stretched to fit");
  }
  return std::ranges::count_if(entries, has_mask);
}

}  // namespace

Dataset make_views(Capture& capture, const DatasetOptions& options, bool photos_optional,
                   const std::shared_ptr<const Unzipped>& zip) {
  auto entries = mapped(capture.shots,
                        [](const Shot& shot) { return ShotEntry{shot, inner_path(shot.name)}; });
  forget_stand_ins(entries);
  const auto is_missing = [](const ShotEntry& entry) { return entry.shot.file.empty(); };
  if (photos_optional && std::ranges::all_of(entries, is_missing)) {
    capture.warnings.push_back(
        fmt::format("none of the model's {} photos is in {}; training needs them", entries.size(),
                    capture.photo_folder.string()));
    capture.photo_folder.clear();
  } else {
    skip_entries(entries, capture, "are missing", is_missing);
    parallel_each(entries.size(),
                  [&](size_t i) { entries[i].is_drawn = is_render(entries[i].shot.file); });
    // A dataset may be made of renders, but one among photos has taken a missing photo's name.
    if (!options.as_in_0_1 && !std::ranges::all_of(entries, &ShotEntry::is_drawn)) {
      skip_entries(entries, capture, "are splat's own renders", &ShotEntry::is_drawn);
    }
    parallel_each(entries.size(), [&](size_t i) { fit_to_photo(entries[i]); });
    if (!options.as_in_0_1) find_circles(shots_of(entries));
  }
  std::map<Lens, std::vector<Facet>> facets;
  find_facets(entries, facets);
  skip_entries(entries, capture, "have an impossible focal length or distortion",
               [](const ShotEntry& entry) { return entry.facets->empty(); });
  std::ranges::stable_sort(entries, {}, &ShotEntry::name);
  // By photo, so that no part of a held-out photo is trained on.
  const bool made_split = options.hold_out && hold_out(shots_of(entries), options);
  skip_entries(entries, capture, "were posed far from the scene",
               [](const ShotEntry& entry) { return entry.shot.is_stray; });

  DatasetOptions reduced = options;
  const auto is_training = [](const ShotEntry& entry) { return entry.shot.split == Split::kTrain; };
  if (options.decode.test && std::ranges::all_of(entries, is_training)) reduced.decode.train = true;
  const int factor = choose_factor(entries, capture, asked_factor(entries, options), reduced);
  for (ShotEntry& entry : entries) {
    for (const Facet& facet : *entry.facets) entry.views.push_back(make_view(entry, facet, factor));
    entry.is_wanted = select(reduced.decode, entry.shot.split);
  }
  reduced.downscale = factor;
  decode_entries(entries, reduced, zip);

  Dataset dataset{.made_split = made_split, .downscale = factor};
  dataset.masks = report_masks(entries, capture, options.masks);
  skip_entries(entries, capture, "are hidden whole by their masks",
               [](const ShotEntry& entry) { return entry.views.empty(); });
  capture.shots.clear();
  for (ShotEntry& entry : entries) {
    for (size_t i = 1; i < entry.views.size(); ++i) entry.views[i].shares_photo = true;
    std::ranges::move(entry.views, std::back_inserter(select(dataset, entry.shot.split)));
    capture.shots.push_back(std::move(entry.shot));
  }
  return dataset;
}

}  // namespace splat
