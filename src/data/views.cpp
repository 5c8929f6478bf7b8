#include "data/views.h"

#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/system.h"
#include "base/text_reader.h"
#include "data/downscale.h"
#include "data/limits.h"
#include "data/masks.h"
#include "data/remap.h"
#include "data/splitting.h"
#include "data/surround.h"
#include "data/upright.h"

namespace splat {
namespace {

namespace fs = std::filesystem;

// A shot on its way to becoming views.
struct Entry {
  Shot shot;
  std::string name;
  Turn turn = Turn::kNone;   // That the photo had been given when it was posed.
  Turn shown = Turn::kNone;  // That it still needs, to be shown upright.
  const std::vector<Facet>* facets = nullptr;
  std::vector<View> views;  // One for each facet that its mask does not hide.
  bool has_stretched_mask = false;
  bool is_drawn = false;
};

std::vector<Shot*> shots_of(std::vector<Entry>& entries) {
  std::vector<Shot*> shots(entries.size());
  std::ranges::transform(entries, shots.begin(), [](Entry& entry) { return &entry.shot; });
  return shots;
}

// Counts the entries that `match` and names the first. Empty if there is none.
template <class Predicate>
std::optional<std::string> tally(const std::vector<Entry>& entries, std::string_view what,
                                 Predicate match) {
  const auto first = std::ranges::find_if(entries, match);
  if (first == entries.end()) return std::nullopt;
  return fmt::format("{} of {} photos {}, such as {}", std::ranges::count_if(entries, match),
                     entries.size(), what, excerpt(first->shot.name));
}

// Drops the entries that `is_lost`, with a warning. Losing all the training views is an error.
template <class Predicate>
void skip_entries(std::vector<Entry>& entries, Capture& capture, std::string_view reason,
                  Predicate is_lost) {
  const std::optional<std::string> message = tally(entries, reason, is_lost);
  if (!message) return;
  std::erase_if(entries, [&](const Entry& entry) { return std::invoke(is_lost, entry); });
  if (std::ranges::none_of(entries, [](const Entry& e) { return e.shot.split == Split::kTrain; })) {
    throw FileError(capture.photo_folder, *message);
  }
  capture.warnings.push_back(*message + "; they were skipped");
}

// Where a.jpg and a.png were both posed and one is gone, the other must not stand in for it.
void forget_stand_ins(std::vector<Entry>& entries) {
  const auto is_own = [](const Shot& shot) {
    return fs::path(shot.name).filename() == shot.file.filename();
  };
  std::set<fs::path> owned;
  for (const Entry& entry : entries) {
    if (is_own(entry.shot)) owned.insert(entry.shot.file);
  }
  for (Entry& entry : entries) {
    if (!is_own(entry.shot) && owned.contains(entry.shot.file)) entry.shot.file.clear();
  }
}

void fit_to_photo(Entry& entry) {
  Shot& shot = entry.shot;
  const ImageSize size = read_photo_size(shot.file);
  std::optional<Lens> fitted = resized(shot.lens, size);
  if (!fitted) entry.turn = read_other_turn(shot.file);
  entry.shown = read_turn(shot.file);
  // A HEIC is decoded upright, so there the turn is away from how it is shown.
  if (!fitted) entry.shown = entry.shown == entry.turn ? Turn::kNone : inverse(entry.turn);
  if (swaps_sides(entry.turn)) fitted = resized(shot.lens, {size.height, size.width});
  if (!fitted) {
    throw FileError(
        shot.file,
        fmt::format("is {}x{}, but its camera is {}x{}; was it cropped or turned after posing?",
                    size.width, size.height, shot.lens.size.width, shot.lens.size.height));
  }
  shot.lens = *fitted;
}

// A lens that is not possible may hold a NaN, and so cannot be a key.
void find_facets(std::vector<Entry>& entries, std::map<Lens, std::vector<Facet>>& by_lens) {
  for (Entry& entry : entries) {
    entry.facets = &by_lens[is_possible(entry.shot.lens) ? entry.shot.lens : Lens{}];
  }
  tbb::parallel_for_each(by_lens, [](auto& lens) { lens.second = facets_of(lens.first); });
}

// The member of a Dataset or of Splits that stands for `split`.
template <class BySplit>
auto& select(BySplit& choices, Split split) {
  if (split == Split::kTrain) return choices.train;
  return split == Split::kVal ? choices.val : choices.test;
}

int choose_factor(const std::vector<Entry>& entries, Capture& capture, int asked,
                  const DatasetOptions& options) {
  double largest = 0;
  double total = 0;
  double decoded = 0;
  for (const Entry& entry : entries) {
    for (const Facet& facet : *entry.facets) {
      const double pixels =
          static_cast<double>(facet.pinhole.size.width) * facet.pinhole.size.height;
      largest = std::max(largest, pixels);
      total += pixels;
      if (select(options.decode, entry.shot.split)) decoded += pixels;
    }
  }
  const double excess = std::max(largest / kMaxViewPixels, total / kMaxDatasetPixels);
  const int needed = static_cast<int>(std::ceil(std::sqrt(excess)));
  if (options.downscale != 0 && !options.as_in_0_1) {
    const auto memory = static_cast<double>(platform::memory_bytes());
    const double bytes = decoded * sizeof(Rgba8) / asked / asked;
    if (bytes <= memory) return asked;
    throw UsageError(
        fmt::format("at a downscale of {} the photos take {:.1f} GiB, and this machine has {:.1f}; "
                    "give a larger "
                    "--downscale, or leave it out",
                    asked, bytes / (1 << 30), memory / (1 << 30)));
  }
  if (needed <= asked) return asked;
  capture.warnings.push_back(fmt::format(
      "the views are downscaled by {}, to stay within {:.0f} megapixels each and {:.0f} GiB in all",
      needed, kMaxViewPixels / 1e6, kMaxDatasetPixels * sizeof(Rgba8) / (1 << 30)));
  return needed;
}

View make_view(const Entry& entry, const Facet& facet, int factor) {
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
    const Mat3<double>& rotation = entry.shot.rotation;
    view.camera.rotation = {axes.x * rotation, axes.y * rotation, axes.z * rotation};
    view.camera.translation = axes * entry.shot.translation;
    view.up = axes * view.up;
  }
  view.camera = downscale(view.camera, factor);
  return view;
}

int asked_factor(const std::vector<Entry>& entries, const DatasetOptions& options) {
  if (options.downscale != 0) return options.downscale;
  if (!options.pick_downscale) return 1;
  std::vector<Camera> cameras;
  for (const Entry& entry : entries) {
    if (entry.shot.split != Split::kTrain) continue;
    for (const Facet& facet : *entry.facets) cameras.push_back(make_view(entry, facet, 1).camera);
  }
  return options.pick_downscale(cameras);
}

// Gives each view its part of the entry's photo or mask.
template <class Picture>
void share_out(Picture picture, const std::vector<Remap>& remaps, int factor, Entry& entry,
               std::shared_ptr<const Picture> View::* member) {
  const auto finish = [&](Picture part) {
    return std::make_shared<const Picture>(factor > 1 ? downscale(part, factor) : std::move(part));
  };
  for (size_t i = 0; i < remaps.size(); ++i) {
    entry.views[i].*member = finish(remaps[i].apply(picture));
  }
  if (remaps.empty()) entry.views.front().*member = finish(std::move(picture));
}

bool hides_all(const Mask& mask) { return std::ranges::max(mask.pixels) == 0; }

bool reads_mask(const Entry& entry, const DatasetOptions& options) {
  return !entry.shot.mask.empty() && options.masks != MaskMeaning::none;
}

// Masks are read for every split, so that the views that they hide never depend on `decode`.
void decode_entry(Entry& entry, const std::vector<Remap>& remaps, const DatasetOptions& options) {
  const bool is_wanted = select(options.decode, entry.shot.split);
  std::optional<FittedMask> fitted;
  if (reads_mask(entry, options)) {
    fitted = read_mask(entry.shot, entry.turn, options.masks);
    entry.has_stretched_mask = fitted->stretched;
    if (hides_all(fitted->mask)) {
      entry.views.clear();
      return;
    }
  }
  if (is_wanted) {
    Photo photo =
        turned(read_photo(entry.shot.file, options.as_in_0_1 ? Colours::as_stored : Colours::srgb),
               entry.turn);
    if (ImageSize{photo.width, photo.height} != entry.shot.lens.size) {
      throw FileError(entry.shot.file, "changed while it was being read");
    }
    if (fitted && options.masks == MaskMeaning::empty) multiply_alpha(photo, fitted->mask);
    share_out(std::move(photo), remaps, options.downscale, entry, &View::photo);
  }
  if (!fitted || options.masks != MaskMeaning::ignore) return;
  share_out(std::move(fitted->mask), remaps, options.downscale, entry, &View::mask);
  std::erase_if(entry.views, [](const View& view) { return hides_all(*view.mask); });
  for (View& view : entry.views) {
    if (!is_wanted || std::ranges::min(view.mask->pixels) == 1) view.mask = nullptr;
  }
}

void decode_entries(std::vector<Entry>& entries, const DatasetOptions& options) {
  std::map<Lens, std::vector<Entry*>> by_lens;
  for (Entry& entry : entries) {
    if (select(options.decode, entry.shot.split) || reads_mask(entry, options)) {
      by_lens[entry.shot.lens].push_back(&entry);
    }
  }
  tbb::parallel_for_each(by_lens, [&](const auto& group) {
    const auto& [lens, members] = group;
    std::vector<Remap> remaps;
    if (lens.distorts()) {
      for (const Facet& facet : *members.front()->facets) remaps.emplace_back(lens, facet);
    }
    tbb::parallel_for_each(members, [&](Entry* entry) { decode_entry(*entry, remaps, options); });
  });
}

// Gives the number of photos that have a mask.
size_t report_masks(const std::vector<Entry>& entries, Capture& capture, MaskMeaning meaning) {
  const auto has_mask = [](const Entry& entry) { return !entry.shot.mask.empty(); };
  constexpr std::array kEffects{"what they hide is ignored (data.masks = ignore)",
                                "what they hide is empty space (data.masks = empty)",
                                "they are not used (data.masks = none)"};
  if (const auto found = tally(entries, "have masks", has_mask)) {
    capture.warnings.push_back(*found + "; " + kEffects.at(static_cast<size_t>(meaning)));
  }
  if (const auto found =
          tally(entries, "have a mask of another shape", &Entry::has_stretched_mask)) {
    capture.warnings.push_back(*found + "; it was stretched to fit");
  }
  return std::ranges::count_if(entries, has_mask);
}

}  // namespace

Dataset make_views(Capture& capture, const DatasetOptions& options, bool photos_optional) {
  std::vector<Entry> entries;
  entries.reserve(capture.shots.size());
  for (const Shot& shot : capture.shots) entries.push_back({shot, inner_path(shot.name)});
  forget_stand_ins(entries);
  const auto is_missing = [](const Entry& entry) { return entry.shot.file.empty(); };
  if (photos_optional && std::ranges::all_of(entries, is_missing)) {
    capture.warnings.push_back(
        fmt::format("none of the model's {} photos is in {}; training needs them", entries.size(),
                    capture.photo_folder.string()));
    capture.photo_folder.clear();
  } else {
    skip_entries(entries, capture, "are missing", is_missing);
    tbb::parallel_for_each(entries,
                           [](Entry& entry) { entry.is_drawn = is_render(entry.shot.file); });
    // A dataset may be made of renders, but one among photos has taken a missing photo's name.
    if (!options.as_in_0_1 && !std::ranges::all_of(entries, &Entry::is_drawn)) {
      skip_entries(entries, capture, "are splat's own renders", &Entry::is_drawn);
    }
    tbb::parallel_for_each(entries, fit_to_photo);
    if (!options.as_in_0_1) find_circles(shots_of(entries));
  }
  std::map<Lens, std::vector<Facet>> facets;
  find_facets(entries, facets);
  skip_entries(entries, capture, "have an impossible focal length or distortion",
               [](const Entry& entry) { return entry.facets->empty(); });
  std::ranges::stable_sort(entries, {}, &Entry::name);
  // By photo, so that no part of a held-out photo is trained on.
  const bool made_split = options.hold_out && hold_out(shots_of(entries), options);
  skip_entries(entries, capture, "were posed far from the scene",
               [](const Entry& entry) { return entry.shot.is_stray; });

  DatasetOptions reduced = options;
  const auto is_training = [](const Entry& entry) { return entry.shot.split == Split::kTrain; };
  if (options.decode.test && std::ranges::all_of(entries, is_training)) reduced.decode.train = true;
  const int factor = choose_factor(entries, capture, asked_factor(entries, options), reduced);
  for (Entry& entry : entries) {
    for (const Facet& facet : *entry.facets) entry.views.push_back(make_view(entry, facet, factor));
  }
  reduced.downscale = factor;
  decode_entries(entries, reduced);
  tbb::parallel_for_each(entries, [&](Entry& entry) {
    if (!options.upright || entry.shown == Turn::kNone || mirrors(entry.shown)) return;
    if (entry.views.size() == 1) entry.views[0] = turned(entry.views[0], entry.shown);
  });

  Dataset dataset{.made_split = made_split, .downscale = factor};
  dataset.masks = report_masks(entries, capture, options.masks);
  skip_entries(entries, capture, "are hidden whole by their masks",
               [](const Entry& entry) { return entry.views.empty(); });
  capture.shots.clear();
  for (Entry& entry : entries) {
    for (size_t i = 1; i < entry.views.size(); ++i) entry.views[i].shares_photo = true;
    std::ranges::move(entry.views, std::back_inserter(select(dataset, entry.shot.split)));
    capture.shots.push_back(std::move(entry.shot));
  }
  return dataset;
}

}  // namespace splat
