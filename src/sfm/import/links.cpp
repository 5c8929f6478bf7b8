#include "sfm/import/links.h"

#include <algorithm>
#include <set>

#include "base/files.h"
#include "data/masks.h"
#include "formats/images/codecs.h"
#include "formats/images/orientation.h"
#include "sfm/import/kept_folder.h"
#include "splat/error.h"

namespace splat::capture {
namespace {

constexpr const char* kTurnedMask = ".turned-mask";

bool is_heif(const fs::path& path) { return read_file(path, 8).ends_with("ftyp"); }

// Lossy only if the original is, since that decides how a mask's levels are read.
std::string encode_like(const fs::path& original, const Photo& photo) {
  const bool is_lossy = is_heif(original) || read_file(original, 2) == "\xff\xd8";
  const bool is_opaque = std::ranges::all_of(photo.pixels, [](Rgba8 p) { return p.a == 255; });
  return is_lossy && is_opaque ? encode_jpeg(photo, {.quality = 98}) : encode_png(photo);
}

fs::path target_of(const fs::path& link) {
  std::error_code no_link;
  return fs::read_symlink(link, no_link);
}

// A copy that followed the link needs none.
void set_link(const fs::path& link, const fs::path& target) {
  if (fs::is_symlink(link) ? target_of(link) == target : is_present(link)) return;
  make_folder(link.parent_path());
  std::error_code error;
  fs::remove(link, error);
  fs::create_symlink(target, link, error);
  if (error) throw FileError(link, "cannot make a link: " + error.message());
}

class Linker {
 public:
  Linker(const Source& source, fs::path folder, const fs::path& place)
      : source_(source),
        folder_(std::move(folder)),
        images_(folder_ / "images"),
        is_beside_(place == places_for(source).front()) {}

  void link_source() const { link_folder(kSourceLink, source_.path); }

  void link_mask_folders() const {
    const fs::path before = target_of(images_);
    for (const char* name : kMaskFolders) {
      // A link of the user's own leads elsewhere than the photos did.
      const fs::path home = target_of(folder_ / name).parent_path();
      if (fs::exists(folder_ / name) && home != before && home != before.parent_path()) continue;
      if (const auto masks = FileFinder().find(source_.path, name)) link_folder(name, *masks);
    }
  }

  void link_folders() const {
    link_mask_folders();
    link_folder("images", source_.photo_folder);
  }

  // Masks go beside their photos, where those of mirrored photos can be turned as well.
  void link_files() {
    Capture capture{.photo_folder = source_.photo_folder};
    for (const std::string& name : source_.photos) {
      const fs::path photo = source_.photo_folder / name;
      capture.shots.push_back({.name = name, .file = photo});
      if (is_present(images_ / name) || !needs_copy(photo)) link_file(name, photo);
    }
    FileFinder finder;
    for (const char* name : kMaskFolders) {
      const std::optional<fs::path> masks = finder.find(source_.path, name);
      if (masks && fs::is_symlink(folder_ / name) &&
          fs::weakly_canonical(folder_ / target_of(folder_ / name)) ==
              fs::weakly_canonical(*masks)) {
        fs::remove(folder_ / name);
      }
    }
    find_masks(finder, capture, source_.path);
    for (const Shot& shot : capture.shots) {
      if (!shot.mask.empty()) link_mask(shot);
    }
    for (const fs::path& name : files_below(images_)) {
      if (!wanted_.contains(name) && is_linked_file(images_ / name)) fs::remove(images_ / name);
    }
    if (has_links_) link_source();
  }

 private:
  // A relative link survives moving both.
  void link_folder(const char* name, const fs::path& target) const {
    set_link(folder_ / name, is_beside_ ? target.lexically_relative(folder_) : target);
  }

  void link_file(const fs::path& name, const fs::path& file) {
    wanted_.insert(name);
    const fs::path link = images_ / name;
    if (is_present(link) && !is_linked_file(link)) return;
    const fs::path target = folder_ / kSourceLink / file.lexically_relative(source_.path);
    set_link(link, target.lexically_relative(link.parent_path()));
    has_links_ = true;
  }

  void link_mask(const Shot& shot) {
    const bool is_beside = shot.mask.parent_path() == shot.file.parent_path();
    const fs::path name = is_beside ? shot.mask.lexically_relative(source_.photo_folder)
                                    : fs::path(shot.name + ".png");
    // A copy that followed the links has its own folder of masks.
    const fs::path top = *shot.mask.lexically_relative(source_.path).begin();
    if (!is_beside && is_real_folder(folder_ / top)) return;
    const Turn turn = needs_copy(shot.file) ? read_turn(shot.file) : Turn::kNone;
    if (turn == Turn::kNone || is_drawn_upright(shot, turn)) {
      link_file(name, shot.mask);
      return;
    }
    const fs::path copy = name.parent_path() / ("." + name.filename().string() + kTurnedMask);
    wanted_.insert({name, copy});
    if (is_present(images_ / name) && !is_linked_file(images_ / name)) return;
    const fs::file_time_type drawn = fs::last_write_time(shot.mask);
    std::error_code absent;
    if (fs::last_write_time(images_ / copy, absent) != drawn) {
      const Photo mask = turned(read_photo(shot.mask, Colours::as_stored), turn);
      write_file(images_ / copy, encode_like(shot.mask, mask));
      fs::last_write_time(images_ / copy, drawn);
    }
    set_link(images_ / name, copy.filename());
  }

  // As in any dataset, a mask fits the stored pixels unless its shape says otherwise.
  static bool is_drawn_upright(const Shot& shot, Turn turn) {
    const ImageSize mask = read_photo_size(shot.mask);
    const ImageSize photo = read_photo_size(shot.file);
    return swaps_sides(turn) && (mask.width - mask.height) * (photo.width - photo.height) < 0;
  }

  const Source& source_;
  fs::path folder_;
  fs::path images_;
  bool is_beside_;
  std::set<fs::path> wanted_;  // In `images_`.
  bool has_links_ = false;
};

}  // namespace

bool needs_copy(const fs::path& photo, Turn turn) { return mirrors(turn) || is_heif(photo); }

std::string encode_copy(const fs::path& photo) {
  return encode_like(photo, turned(read_photo(photo), read_turn(photo)));
}

bool is_linked_file(const fs::path& path) {
  const fs::path target = target_of(path);
  return path.extension() == kTurnedMask || target.extension() == kTurnedMask ||
         std::ranges::count(target, fs::path(kSourceLink)) > 0;
}

void link_photos(const Source& source, const Kept& kept, const fs::path& place) {
  Linker linker(source, kept.folder, place);
  if (is_named(place)) {
    // Earlier poses may be another input's, and took their links along.
    if (kept.folder != place && is_present(kept.folder / "images")) return;
    if (kept.folder == place && holds_photos(place, source)) {
      if (source.path != place) linker.link_mask_folders();
      return;
    }
  } else if (kept.record.version > 1 && place != places_for(source).front()) {
    linker.link_source();
  }
  if (!source.is_video) {
    if (kept.record.version > 1 && is_real_folder(kept.folder / "images")) {
      linker.link_files();
    } else {
      linker.link_folders();
    }
  }
  // The user's masks stayed behind.
  for (const char* name : kMaskFolders) {
    if (kept.folder != place && fs::exists(place / name) && !is_present(kept.folder / name) &&
        (is_real_folder(place / name) || source.is_video)) {
      set_link(kept.folder / name, fs::path("../..") / name);
    }
  }
}

}  // namespace splat::capture
