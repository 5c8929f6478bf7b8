#include "blocks/painter.h"

#include <list>

#include "base/ranges.h"
#include "base/threads.h"
#include "model/edit.h"

namespace splat::blocks {
namespace {

// Views that are drawn from one reading of the file.
struct Batch {
  std::vector<size_t> views;
  std::vector<size_t> chunks;  // In order. They exceed the room only for a single view.
};

// Each batch takes, of the next few views in the file's order, those that add least to it.
std::vector<Batch> batches_of(const MergedModel& model, std::span<const View> views, size_t room) {
  constexpr size_t kCandidates = 128;
  struct Candidate {
    size_t view;
    std::vector<size_t> chunks;
    std::vector<size_t> lacks{};  // Those of them that the batch does not have.
  };
  std::multimap<size_t, size_t> waiting;
  for (size_t view = 0; view < views.size(); ++view) {
    const std::vector<size_t> chunks = model.chunks_in(views[view].camera);
    waiting.emplace(chunks[chunks.size() / 2], view);
  }
  std::list<Candidate> candidates;
  std::vector<Batch> batches;
  while (!waiting.empty() || !candidates.empty()) {
    for (; candidates.size() < kCandidates && !waiting.empty(); waiting.erase(waiting.begin())) {
      const size_t view = waiting.begin()->second;
      candidates.push_back({view, model.chunks_in(views[view].camera)});
    }
    for (Candidate& one : candidates) one.lacks = one.chunks;
    Batch& batch = batches.emplace_back();
    for (auto best = candidates.begin(); best != candidates.end();) {
      const Candidate taken = std::move(*best);
      candidates.erase(best);
      batch.views.push_back(taken.view);
      batch.chunks.insert(batch.chunks.end(), taken.lacks.begin(), taken.lacks.end());
      for (Candidate& one : candidates)
        std::erase_if(one.lacks,
                      [&](size_t i) { return std::ranges::binary_search(taken.lacks, i); });
      best = std::ranges::min_element(candidates, {},
                                      [](const Candidate& one) { return one.lacks.size(); });
      if (best != candidates.end() && batch.chunks.size() + best->lacks.size() > room) break;
    }
    std::ranges::sort(batch.chunks);
  }
  return batches;
}

}  // namespace

Painter::Painter(const MergedModel& model, Engine& engine, Vec3f background, size_t room)
    : model_(model),
      engine_(engine),
      background_(background),
      room_(greater<size_t>(room / MergedModel::kChunkRows, 1)) {}

Image Painter::draw_loaded(const Camera& camera, Raster<float>* alpha) {
  if (alpha != nullptr) *alpha = engine_.render_depth(camera).alpha;
  return engine_.render(camera, background_);
}

// An engine blends splats in the order of their centres' depths, so slabs of depth blend likewise.
Image Painter::draw_slabs(const Camera& camera, std::vector<size_t> chunks, Raster<float>* alpha) {
  const auto depth_of = [&](Vec3d at) { return camera.from_world(at).z; };
  const auto front_of = [&](size_t chunk) {
    const Ball& bounds = model_.chunks()[chunk].bounds;
    return depth_of(bounds.centre) - bounds.radius;
  };
  Image picture(camera.width, camera.height);
  Raster<float> cover(camera.width, camera.height);
  const auto blend = [&](const Splats& slab) {
    engine_.set_splats(slab);
    const Image colour = engine_.render(camera, {});
    const Raster<float> own = engine_.render_depth(camera).alpha;
    for (size_t i = 0; i < picture.pixels.size(); ++i) {
      picture.pixels[i] += (1 - cover.pixels[i]) * colour.pixels[i];
      cover.pixels[i] += (1 - cover.pixels[i]) * own.pixels[i];
    }
  };

  std::ranges::stable_sort(chunks, {}, front_of);
  Splats waiting;
  for (std::span<const size_t> unread = chunks; !unread.empty();) {
    const size_t count = lesser(divide_up<size_t>(room_, 2), unread.size());
    merge(waiting, model_.read(unread.first(count)));
    unread = unread.subspan(count);
    const double until = unread.empty() ? HUGE_VAL : front_of(unread.front());
    const auto depths = mapped(waiting.means, [&](Vec3f at) { return depth_of(at.as<double>()); });
    std::vector<uint32_t> ready;
    for (uint32_t i = 0; i < depths.size(); ++i) {
      if (depths[i] < until) ready.push_back(i);
    }
    const size_t most = room_ * MergedModel::kChunkRows;
    if (ready.size() > most)
      std::ranges::stable_sort(ready, {}, [&](uint32_t i) { return depths[i]; });
    for (size_t first = 0; first < ready.size(); first += most)
      blend(gathered(waiting, std::span(ready).subspan(first, lesser(most, ready.size() - first))));
    keep_if(waiting, [&](size_t i) { return depths[i] >= until; });
  }
  for (size_t i = 0; i < picture.pixels.size(); ++i)
    picture.pixels[i] += (1 - cover.pixels[i]) * background_;
  if (alpha != nullptr) *alpha = std::move(cover);
  return picture;
}

Image Painter::render(const Camera& camera, Raster<float>* alpha) {
  std::vector<size_t> chunks = model_.chunks_in(camera);
  if (chunks.size() > room_) return draw_slabs(camera, std::move(chunks), alpha);
  engine_.set_splats(model_.read(chunks));
  return draw_loaded(camera, alpha);
}

Scores Painter::score(std::span<const View> views, const Response& response,
                      const std::function<void(size_t)>& starting) {
  const std::vector<Batch> batches = batches_of(model_, views, room_);
  std::vector<View> in_order;
  std::vector<size_t> batch_of;
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    for (const size_t view : batches[batch].views) in_order.push_back(views[view]);
    batch_of.resize(in_order.size(), batch);
  }
  const auto fits = [&](size_t batch) {
    return batch < batches.size() && batches[batch].chunks.size() <= room_;
  };
  std::future<Splats> ahead;
  const DrawView draw = [&](size_t i, Raster<float>* alpha) {
    starting(i);
    const size_t batch = batch_of[i];
    if (!fits(batch)) return render(in_order[i].camera, alpha);
    if (i == 0 || batch_of[i - 1] != batch) {
      engine_.set_splats(ahead.valid() ? ahead.get() : model_.read(batches[batch].chunks));
      if (fits(batch + 1))
        ahead = in_background([&, batch] { return model_.read(batches[batch + 1].chunks); });
    }
    return draw_loaded(in_order[i].camera, alpha);
  };
  return evaluate(draw, in_order, background_, response);
}

}  // namespace splat::blocks
