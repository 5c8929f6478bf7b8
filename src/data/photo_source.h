// Where the pixels of a view that was read from files come from.
#pragma once

#include <zlib.h>

#include <optional>

#include "data/photo_cache.h"

namespace splat {

template <class T>
uint64_t checksum(std::span<const T> values) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
}

// 0 for what is null.
struct Checksums {
  uint64_t photo = 0, mask = 0;

  bool operator==(const Checksums&) const = default;
};

Checksums checksums_of(const Pixels& pixels);
// The same for a view's pixels, which are not decoded again for it if that can be helped.
Checksums checksums_of(const View& view);

struct PhotoSource {
  std::shared_ptr<PhotoCache> cache;
  Decoder decoder;
  bool is_kept = false;  // Then `decoder` only hands them over.
  bool is_masked = false;
  std::optional<Checksums> checksums{};
};

// The room for these pixels must have been reserved.
PhotoSource kept_source(std::shared_ptr<PhotoCache> cache, Pixels pixels);

// `change` of the photo and of the mask, each if there is one.
template <class Change>
Pixels each_changed(Pixels pixels, const Change& change) {
  if (pixels.photo) pixels.photo = std::make_shared<const Photo>(change(*pixels.photo));
  if (pixels.mask) pixels.mask = std::make_shared<const Mask>(change(*pixels.mask));
  return pixels;
}

// The view with `change` of its pixels, which its camera must already suit. They are made now if
// they can be kept, and otherwise each time that they are used.
View with_changed_pixels(View view, const std::function<Pixels(const Pixels&)>& change);

// For views that were opened on demand: decodes each photo, divides its size by `factor`, and keeps
// those that there is room for. Gives the checksums that they had at full size.
std::vector<Checksums> take_in(std::span<View> views, int factor,
                               const std::function<void()>& poll);

bool are_in_memory(std::span<const View> views);

// How many of their photos there is room to decode at a time, up to the number of threads.
int photos_at_once(std::span<const View> views);

// Calls `work(i)`, which may take the pixels of `views[i]`, for as many at once as there is room.
void for_each_photo(std::span<const View> views, const std::function<void(size_t)>& work);

}  // namespace splat
