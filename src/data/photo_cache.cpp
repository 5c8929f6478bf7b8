#include "data/photo_cache.h"

#include <algorithm>

#include "base/threads.h"

namespace splat {
namespace {

// Slots get half of the limit, or what the photos leave of it. Two for each thread keep all busy.
int count_slots(const PhotoCache::Sizes& bytes) {
  const size_t share = bytes.limit - std::min(bytes.all, bytes.limit / 2);
  const size_t most = 2 * static_cast<size_t>(thread_count());
  return static_cast<int>(std::clamp<size_t>(share / std::max<size_t>(bytes.slot, 1), 1, most));
}

}  // namespace

PhotoCache::PhotoCache(Sizes bytes)
    : slots_(count_slots(bytes)),
      helper_count_(std::min(slots_, thread_count() - 1)),
      room_(bytes.limit - std::min(bytes.limit, slots_ * bytes.slot)) {}

PhotoCache::~PhotoCache() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  has_work_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

bool PhotoCache::reserve(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes > room_) return false;
  room_ -= bytes;
  return true;
}

void PhotoCache::release(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  room_ += bytes;
}

template <class Predicate>
PhotoCache::Hint* PhotoCache::find_in_slots(Predicate matches) {
  int slot = 0;
  for (Hint& hint : hints_) {
    if (hint.is_taken) continue;
    if (matches(hint)) return &hint;
    if (++slot == slots_) break;
  }
  return nullptr;
}

PhotoCache::Hint* PhotoCache::next_to_decode() {
  return find_in_slots([](const Hint& hint) { return !hint.pixels.valid(); });
}

void PhotoCache::expect(Decoder decoder) {
  // A run whose photos are all on its GPU gives hints, and never takes any.
  constexpr size_t kMaxHints = 1 << 19;
  const std::scoped_lock lock(mutex_);
  // These are not oneTBB's threads, so waiting for one never holds up what it waits for.
  while (std::ssize(helpers_) < helper_count_) {
    helpers_.emplace_back([this] { with_threads(1, [this] { decode_ahead(); }); });
  }
  if (hints_.size() == kMaxHints) hints_.clear();
  hints_.push_back({std::move(decoder)});
  if (next_to_decode() != nullptr) has_work_.notify_one();
}

// One photo out of turn may be the viewer's, or a repeated step's. Several whose hints lie together
// show that the hints before them were not followed.
void PhotoCache::skip_stale_hints(bool was_in_slot) {
  constexpr size_t kLargestBatch = 8;  // Threads that share a batch take it in any order.
  for (size_t first = 0; first + last_taken_.size() <= hints_.size(); ++first) {
    decltype(last_taken_) hinted{};
    for (size_t i = 0; i < hinted.size(); ++i) hinted[i] = hints_[first + i].decoder.get();
    if (!std::ranges::is_permutation(hinted, last_taken_)) continue;
    const size_t stale =
        was_in_slot ? first - std::min(first, kLargestBatch) : first + hinted.size();
    hints_.erase(hints_.begin(), hints_.begin() + static_cast<ptrdiff_t>(stale));
    return;
  }
}

Pixels PhotoCache::take(const Decoder& decoder) {
  std::future<Pixels> ahead;
  {
    const std::scoped_lock lock(mutex_);
    std::ranges::rotate(last_taken_, last_taken_.begin() + 1);
    last_taken_.back() = decoder.get();
    Hint* own = find_in_slots([&](const Hint& hint) { return hint.decoder == decoder; });
    if (own != nullptr) {
      ahead = std::move(own->pixels);
      own->is_taken = true;
    }
    if (own == nullptr || own != &hints_.front()) skip_stale_hints(own != nullptr);
    while (!hints_.empty() && hints_.front().is_taken) hints_.pop_front();
  }
  has_work_.notify_one();
  return ahead.valid() ? ahead.get() : (*decoder)();
}

void PhotoCache::decode_ahead() {
  while (true) {
    std::packaged_task<Pixels()> task;
    {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return is_closing_ || next_to_decode() != nullptr; });
      if (is_closing_) return;
      Hint& hint = *next_to_decode();
      task = std::packaged_task<Pixels()>([decoder = hint.decoder] { return (*decoder)(); });
      hint.pixels = task.get_future();
    }
    has_work_.notify_one();  // There may be more.
    task();
  }
}

}  // namespace splat
