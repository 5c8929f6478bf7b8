#include <utility>

#include "gpu/cuda/queue.cuh"
#include "sfm/features/cuda/lane.h"
#include "sfm/features/cuda/patches.cuh"

namespace splat::sfm::sift {
namespace {

// Deals out one allocation, as each costs as much time as a picture. Without one it only measures.
struct Carver {
  std::byte* start = nullptr;
  size_t bytes = 0;

  template <class T>
  T* take(size_t count) {
    const size_t at = std::exchange(bytes, bytes + divide_up<size_t>(count * sizeof(T), 256) * 256);
    return start != nullptr ? reinterpret_cast<T*>(start + at) : nullptr;
  }
};

struct PictureBuffers {
  PictureBuffers(Carver& carver, Layout layout, uint32_t room) {
    cells.counts = carver.take<uint32_t>(cell_count(layout));
    chosen = {room, carver.take<Choice>(room), carver.take<uint32_t>(divide_up(room, 32U))};
    features = carver.take<Feature>(room);
    zeroed_bytes = carver.bytes;
    cells.blobs = carver.take<Blob>(cell_count(layout) * kCellRoom);
    ranked = {cells.counts, carver.take<Blob>(cell_count(layout) * kCellRoom)};
    photo = carver.take<Rgba8>(layout.photo_width * layout.photo_height);
    pyramid = {layout, photo};
    pyramid.samples = carver.take<float>(pyramid.offset(layout.octaves(), 0));
  }

  Cells cells, ranked;
  Chosen chosen;
  Feature* features;
  size_t zeroed_bytes;  // From the start.
  Rgba8* photo;
  Pyramid pyramid;
};

size_t buffer_bytes(Layout layout, uint32_t room) {
  Carver measure;
  static_cast<void>(PictureBuffers(measure, layout, room));
  return measure.bytes;
}

class CardLane final : public Lane {
 public:
  CardLane(int index, const Weights& weights, size_t max_bytes)
      : index_(index), card_(max_bytes, kFullCardAdvice) {
    card_.queue.upload(weights_.get(), &weights, 1);
    card_.queue.wait();
  }

  std::span<const Feature> extract(const Photo& photo, const Blurs& blurs,
                                   std::span<Feature> found) override {
    const Layout layout{photo.width, photo.height};
    const auto room = static_cast<uint32_t>(found.size());
    if (layout.octaves() == 0 || room == 0) return {};
    cuda::check(cudaSetDevice(index_), "choosing the card");
    Carver carver{card_.workspace.get<std::byte>("features", buffer_bytes(layout, room))};
    const PictureBuffers buffers(carver, layout, room);

    cuda::Queue& queue = card_.queue;
    queue.upload(buffers.photo, photo.pixels.data(), photo.pixels.size());
    queue.zero(carver.start, buffers.zeroed_bytes);
    const uint32_t tiles = blur(buffers.pyramid, blurs);
    const auto cells = static_cast<uint32_t>(cell_count(layout));
    constexpr uint32_t kThreads = kPatchWarps * kWarp;
    queue.launch(find_blobs, {tiles, kSearchThreads}, buffers.pyramid, buffers.cells);
    queue.launch(rank_in_cells, {cells, 256}, buffers.cells, buffers.ranked.blobs);
    queue.launch(choose_and_orient, {dim3(cells, divide_up(room, cells * kPatchWarps)), kThreads},
                 buffers.pyramid, buffers.ranked, weights_.get(), buffers.chosen);
    queue.launch(describe_chosen, cuda::cover(room * kWarp, kThreads), buffers.pyramid,
                 buffers.chosen, weights_.get(), buffers.features);
    queue.download(found.data(), buffers.features, room);
    const auto is_filled = [](const Feature& feature) { return feature.keypoint.scale > 0; };
    return {found.begin(), std::ranges::partition_point(found, is_filled)};
  }

 private:
  // Returns how many tiles there are to search.
  uint32_t blur(const Pyramid& pyramid, const Blurs& blurs) {
    const std::array kernels{blur_level<0>, blur_level<1>, blur_level<2>,
                             blur_level<3>, blur_level<4>, blur_level<5>};
    const Layout layout = pyramid.layout;
    uint32_t tiles = 0;
    for (int octave = 0; octave < layout.octaves(); ++octave) {
      const dim3 blocks(divide_up(layout.width(octave), kBlurColumns),
                        divide_up(layout.height(octave), kBlurRows));
      for (int level = octave == 0 ? 0 : 1; level < kLevels; ++level) {
        card_.queue.launch(kernels[level], {blocks, kBlurThreads}, pyramid, octave, blurs[level]);
      }
      tiles += search_tiles(layout, octave);
    }
    return tiles;
  }

  int index_;
  cuda::Card card_;
  cuda::Buffer<Weights> weights_ = card_.memory.allocate<Weights>(1);
};

}  // namespace

size_t lane_bytes(Layout layout, size_t count) {
  return sizeof(Weights) + buffer_bytes(layout, static_cast<uint32_t>(count));
}

std::vector<std::unique_ptr<Lane>> make_lanes(int card, const Weights& weights, size_t most,
                                              size_t bytes_each, size_t max_bytes) {
  cuda::check(cudaSetDevice(card), "choosing the card");
  const size_t limit = cuda::Memory(max_bytes, kFullCardAdvice).limit();
  // The driver needs some of what is free, for the kernels and for rounding.
  const size_t fitting = limit / (bytes_each + bytes_each / 4 + 1);
  std::vector<std::unique_ptr<Lane>> lanes(std::clamp<size_t>(fitting, 1, most));
  for (auto& lane : lanes) lane = std::make_unique<CardLane>(card, weights, limit / lanes.size());
  return lanes;
}

}  // namespace splat::sfm::sift
