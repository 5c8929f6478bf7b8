// The stored pixels are posed, so that photos of one camera share a lens however it was held.
#include <fmt/format.h>

#include "base/files.h"
#include "base/mapped_file.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "data/gps.h"
#include "formats/images/orientation.h"
#include "sfm/import/links.h"
#include "sfm/import/optics.h"
#include "sfm/import/pictures.h"
#include "sfm/import/progress.h"

namespace splat::capture {
namespace {

void write_copies(const std::vector<Picture>& photos, Progress& progress) {
  std::vector<const Picture*> missing;
  for (const Picture& photo : photos) {
    if (!photo.copy.empty() && !fs::exists(photo.copy)) missing.push_back(&photo);
  }
  if (missing.empty()) return;
  make_folder(missing.front()->copy.parent_path());
  progress.expect_copies(missing.size());
  progress.each("photos", missing.size(),
                [&](size_t i) { write_file(missing[i]->copy, encode_copy(missing[i]->photo)); });
}

}  // namespace

void add_photos(Pictures& pictures, const Source& source, const fs::path& folder,
                Progress& progress) {
  std::vector<std::string> names = source.photos;
  sort_naturally(names);
  std::vector<Picture> photos(names.size());
  std::vector<Optics> optics(names.size());
  parallel_each(names.size(), [&](size_t i) {
    const fs::path path = source.photo_folder / names[i];
    photos[i] = {names[i], path};
    ImageSize size = read_photo_size(path);
    const PhotoTags tags = read_photo_tags(path);
    const Turn turn = tags.turn();
    if (needs_copy(path, turn)) {
      photos[i].copy = folder / kCopiesFolder / picture_name(i);
      if (swaps_sides(turn)) std::swap(size.width, size.height);
    } else {
      photos[i].shown = turn;
    }
    optics[i] = optics_of(tags.exif.get(), size);
    optics[i].is_360 = size.width == 2 * size.height && says_360(MappedFile(path).bytes());
    if (tags.exif) photos[i].fix = fix_of(*tags.exif);
  });
  write_copies(photos, progress);

  std::vector<uint32_t> lens_of(photos.size());
  for (const auto& [hint, members] : group_by_lens(optics)) {
    const uint32_t lens = pictures.add_lens(hint);
    for (const size_t member : members) lens_of[member] = lens;
  }
  const std::vector<std::optional<Vec3d>> places =
      local_places(mapped(photos, &Picture::fix)).places;
  uint32_t sequence = pictures.next_sequence();
  for (size_t i = 0; i < photos.size(); ++i) {
    if (i > 0 && photos[i].photo.parent_path() != photos[i - 1].photo.parent_path()) ++sequence;
    pictures.add(photos[i], lens_of[i], {sequence, /*is_video=*/false, places[i]});
  }
  pictures.frames += photos.size();
  progress.finish("photos", fmt::format("Read {} photos", photos.size()));
}

}  // namespace splat::capture
