// COLMAP poses the stored pixels, so that photos of one camera share a lens however it was held.
#include <fmt/format.h>

#include "base/files.h"
#include "base/parallel.h"
#include "data/downscale.h"
#include "formats/images/orientation.h"
#include "sfm/import/links.h"
#include "sfm/import/optics.h"
#include "sfm/import/pictures.h"

namespace splat::capture {

Pictures copy_photos(const Source& source, const fs::path& folder, const Hooks& hooks) {
  const size_t count = source.photos.size();
  Pictures pictures{.names = source.photos, .frames = count};
  std::vector<Optics> optics;
  for (size_t i = 0; i < count; ++i) {
    const fs::path path = source.photo_folder / source.photos[i];
    ImageSize size = read_photo_size(path);
    if (needs_copy(path) && swaps_sides(read_turn(path))) std::swap(size.width, size.height);
    optics.push_back(read_optics(path, size));
    pictures.files.push_back(picture_name(i));
  }
  pictures.groups = group_by_lens(optics);
  std::vector<int> reductions = reductions_of(pictures);

  make_folder(folder / kPicturesFolder);
  make_folder(folder / kCopiesFolder);
  constexpr size_t kBatch = 16;
  for (size_t first = 0; first < count; first += kBatch) {
    hooks.progress(static_cast<double>(first) / static_cast<double>(count),
                   fmt::format("reading photo {} of {}", first + 1, count));
    parallel_each(std::min(kBatch, count - first), [&](size_t within) {
      const size_t i = first + within;
      const fs::path picture = folder / kPicturesFolder / pictures.files[i];
      const fs::path copy = folder / kCopiesFolder / pictures.files[i];
      const fs::path photo = source.photo_folder / source.photos[i];
      if (hooks.stop()) return;
      const bool is_copied = needs_copy(photo);
      if (is_copied && !fs::exists(copy)) write_file(copy, encode_copy(photo));
      if (fs::exists(picture)) return;
      write_photo(picture, downscale(read_photo(is_copied ? copy : photo), reductions[i]));
    });
    if (hooks.stop()) throw Interrupted();
  }
  return pictures;
}

}  // namespace splat::capture
