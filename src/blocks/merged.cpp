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
  file_.append(splats);
  const size_t before = chunks_.size();
  const size_t added = divide_up(splats.size(), kChunkRows);
  chunks_.resize(before + added);
  parallel_each(added, [&](size_t i) {
    const Rows rows{i * kChunkRows, lesser(kChunkRows, splats.size() - i * kChunkRows)};
    chunks_[before + i] = {{count_ + rows.first, rows.count}, bounds_of(splats, rows)};
  });
  count_ += splats.size();
}

std::vector<size_t> MergedModel::chunks_in(const Camera& camera) const {
  const Frustum frustum(camera);
  std::vector<size_t> chunks;
  for (size_t i = 0; i < chunks_.size(); ++i) {
    if (frustum.meets(chunks_[i].bounds)) chunks.push_back(i);
  }
  // An engine needs something to draw.
  if (chunks.empty()) chunks.push_back(0);
  return chunks;
}

Splats MergedModel::read(std::span<const size_t> chunks) const {
  return file_.read(mapped(chunks, [&](size_t i) { return chunks_[i].rows; }));
}

}  // namespace splat::blocks
