#include "data/photo_source.h"

#include <algorithm>
#include <climits>

#include "base/parallel.h"
#include "base/threads.h"
#include "data/downscale.h"

namespace splat {
namespace {

bool is_on_demand(const View& view) { return view.source && !view.source->is_kept; }

size_t bytes_of(const View& view) {
  return view.pixel_count() * (sizeof(Rgba8) + (view.masked() ? 1 : 0));
}

}  // namespace

Pixels View::pixels() const {
  if (!source) return {photo, mask};
  return source->is_kept ? (*source->decoder)() : source->cache->take(source->decoder);
}

bool View::masked() const { return source ? source->is_masked : mask != nullptr; }

void View::expect() const {
  if (is_on_demand(*this)) source->cache->expect(source->decoder);
}

Checksums checksums_of(const Pixels& pixels) {
  return {pixels.photo ? checksum<Rgba8>(pixels.photo->pixels) : 0,
          pixels.mask ? checksum<uint8_t>(pixels.mask->pixels) : 0};
}

Checksums checksums_of(const View& view) {
  if (view.source && view.source->checksums) return *view.source->checksums;
  return checksums_of(view.pixels());
}

PhotoSource kept_source(std::shared_ptr<PhotoCache> cache, Pixels pixels) {
  const bool is_masked = pixels.mask != nullptr;
  const auto hand_over = [pixels = std::move(pixels)] { return pixels; };
  return {std::move(cache), std::make_shared<Decoder::element_type>(hand_over), true, is_masked};
}

View with_changed_pixels(View view, const std::function<Pixels(const Pixels&)>& change) {
  if (!view.source) {
    Pixels changed = change(view.pixels());
    view.photo = std::move(changed.photo);
    view.mask = std::move(changed.mask);
    return view;
  }
  const PhotoSource from = *view.source;
  const size_t bytes = bytes_of(view);
  if (from.is_kept && from.cache->reserve(bytes)) {
    view.source = std::shared_ptr<const PhotoSource>(
        new PhotoSource(kept_source(from.cache, change(view.pixels()))),
        [bytes](const PhotoSource* source) {
          source->cache->release(bytes);
          delete source;
        });
    return view;
  }
  const auto decode = [change, decoder = from.decoder] { return change((*decoder)()); };
  view.source = std::make_shared<const PhotoSource>(PhotoSource{
      from.cache, std::make_shared<Decoder::element_type>(decode), false, from.is_masked});
  return view;
}

std::vector<Checksums> take_in(std::span<View> views, int factor,
                               const std::function<void()>& poll) {
  const std::vector<View> whole(views.begin(), views.end());
  std::vector<bool> has_room;
  for (View& view : views) {
    view.camera = downscale(view.camera, factor);
    has_room.push_back(view.source->cache->reserve(bytes_of(view)));
  }
  std::vector<Checksums> sums(views.size());
  for_each_photo(whole, [&](size_t i) {
    poll();
    const PhotoSource& from = *whole[i].source;
    const Pixels pixels = whole[i].pixels();
    sums[i] = checksums_of(pixels);
    const Pixels small = downscale(pixels, factor);
    const auto again = [decoder = from.decoder, sum = sums[i], name = whole[i].name, factor] {
      const Pixels read = (*decoder)();
      if (checksums_of(read) != sum) throw PhotoError(name + ": changed after it was first read");
      return downscale(read, factor);
    };
    PhotoSource source =
        has_room[i] ? kept_source(from.cache, small)
                    : PhotoSource{from.cache, std::make_shared<Decoder::element_type>(again), false,
                                  small.mask != nullptr};
    source.checksums = factor == 1 ? sums[i] : checksums_of(small);
    views[i].source = std::make_shared<const PhotoSource>(std::move(source));
  });
  return sums;
}

bool are_in_memory(std::span<const View> views) {
  return std::ranges::none_of(views, is_on_demand);
}

int photos_at_once(std::span<const View> views) {
  const auto first = std::ranges::find_if(views, is_on_demand);
  return std::min(thread_count(), first != views.end() ? first->source->cache->slots() : INT_MAX);
}

void for_each_photo(std::span<const View> views, const std::function<void(size_t)>& work) {
  with_threads(photos_at_once(views), [&] { parallel_each(views.size(), work); });
}

}  // namespace splat
