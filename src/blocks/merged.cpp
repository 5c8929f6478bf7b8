#include "blocks/merged.h"

#include "base/parallel.h"
#include "base/ranges.h"

namespace splat::blocks {
namespace {

Ball bounds_of(const Splats& splats, Rows rows) {
  Ball bounds{};
  const size_t end = rows.first + rows.count;
  for (size_t i = rows.first; i < end; ++i)
    bounds.centre += (1 / static_cast<double>(rows.count)) * splats.means[i].as<double>();
  for (size_t i = rows.first; i < end; ++i) {
    const Ball ball = reach_of(splats, i);
    bounds.radius = greater(bounds.radius, length(ball.centre - bounds.centre) + ball.radius);
  }
  return bounds;
}

}  // namespace

void MergedModel::append(const Splats& splats) {
  constexpr size_t kChunkRows = 1024;
  file_.append(splats);
  const size_t before = chunks_.size();
  const size_t added = divide_up(splats.size(), kChunkRows);
  chunks_.resize(before + added);
  parallel_each(added, [&](size_t i) {
    const Rows rows{i * kChunkRows, lesser(kChunkRows, splats.size() - i * kChunkRows)};
    chunks_[before + i] = {{count_ + rows.first, rows.count}, bounds_of(splats, rows)};
  });
  count_ += splats.size();
  most_chunks_ = greater(most_chunks_, added);
}

std::vector<size_t> MergedModel::chunks_in(const View& view) const {
  const Frustum frustum(view.camera);
  std::vector<size_t> chunks;
  for (size_t i = 0; i < chunks_.size(); ++i) {
    if (frustum.meets(chunks_[i].bounds)) chunks.push_back(i);
  }
  // An engine needs something to draw.
  if (chunks.empty()) chunks.push_back(0);
  return chunks;
}

Splats MergedModel::read(const std::set<size_t>& chunks) const {
  return file_.read(mapped(chunks, [&](size_t i) { return chunks_[i].rows; }));
}

Splats MergedModel::shown_by(const View& view) const {
  const std::vector<size_t> chunks = chunks_in(view);
  return read({chunks.begin(), chunks.end()});
}

Scores MergedModel::score(Engine& engine, std::vector<View> views, Vec3f background,
                          const Response& response,
                          const std::function<void(size_t)>& starting) const {
  // Views whose middle chunks lie close in the file show much the same splats.
  std::multimap<size_t, View> in_order;
  for (View& view : views) {
    const std::vector<size_t> chunks = chunks_in(view);
    in_order.emplace(chunks[chunks.size() / 2], std::move(view));
  }
  views = mapped(in_order, [](const auto& entry) { return entry.second; });
  size_t loaded_until = 0;
  return evaluate(engine, views, background, response, [&](size_t first) {
    starting(first);
    if (first < loaded_until) return;
    std::set<size_t> chunks;
    for (; loaded_until < views.size(); ++loaded_until) {
      std::vector<size_t> more = chunks_in(views[loaded_until]);
      std::erase_if(more, [&](size_t chunk) { return chunks.contains(chunk); });
      if (!chunks.empty() && !more.empty() && chunks.size() + more.size() > most_chunks_) break;
      chunks.insert(more.begin(), more.end());
    }
    engine.set_splats(read(chunks));
  });
}

}  // namespace splat::blocks
