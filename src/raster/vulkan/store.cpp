#include "raster/vulkan/store.h"

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "raster/population.h"

namespace splat::vulkan {
namespace {

constexpr uint32_t kParcelRows = 1U << 15U;  // Moved to or from the host at a time.
constexpr size_t kCoreGroups = 2;

size_t band_groups(int sh_degree) { return divide_up(3 * (sh_count(sh_degree) - 1), 8); }
int moment_degree(int sh_degree, Kept kept) { return kept == Kept::band_moments ? sh_degree : 0; }
size_t whole_rows(size_t count) { return divide_up<size_t>(count, kInterleaved) * kInterleaved; }

// Calls `visit(in_table, in_splats)` for each value of `count` splats from `first` on. `plain` is a
// plain table that starts with that splat.
template <class HostSplats, class Visit>
void for_each_value(std::span<float> plain, HostSplats& splats, size_t first, size_t count,
                    const Visit& visit) {
  const size_t columns = 2 * (kCoreGroups + band_groups(splats.sh_degree));
  const size_t coefficients = sh_count(splats.sh_degree);
  parallel_each(count, kSplatGrain, [&](size_t row) {
    const size_t within = row % kInterleaved;
    const size_t first_cell = (row - within) * columns + within;
    size_t place = 0;
    const auto next = [&](auto&... values) {
      ((visit(plain[4 * (first_cell + place / 4 * kInterleaved) + place % 4], values), ++place),
       ...);
    };
    const size_t i = first + row;
    auto* sh = &splats.sh[i * coefficients];
    auto& rotation = splats.rotations[i];
    next(splats.means[i].x, splats.means[i].y, splats.means[i].z, splats.opacity_logits[i]);
    next(splats.log_scales[i].x, splats.log_scales[i].y, splats.log_scales[i].z, sh->x);
    next(rotation.w, rotation.x, rotation.y, rotation.z, sh->y, sh->z);
    place = 8 * kCoreGroups;
    for (size_t k = 1; k < coefficients; ++k) next(sh[k].x, sh[k].y, sh[k].z);
  });
}

}  // namespace

Store::Store(Workspace& workspace, bool half_state)
    : workspace_(workspace), half_state_(half_state) {
  set({});
}

size_t Store::row_bytes(uint32_t table, int sh_degree) const {
  const size_t band_cells = half_state_ && table != kPlain ? 1 : 2;
  const size_t core_cells = table == kParameters ? 2 : band_cells;
  return (kCoreGroups * core_cells + band_groups(sh_degree) * band_cells) * sizeof(uvec4);
}

size_t Store::kept_bytes(uint32_t table) const {
  return row_bytes(table, table == kParameters ? sh_degree_ : moment_degree(sh_degree_, kept_));
}

size_t Store::bytes_per_splat(int sh_degree, Kept kept) const {
  return 2 * (row_bytes(kParameters, sh_degree) +
              row_bytes(kFirstMoments, moment_degree(sh_degree, kept))) +
         sizeof(SplatStatistics);
}

Kernel Store::kernel(std::string shader, uint32_t pass) const {
  Kernel kernel = pass_of(std::move(shader), pass);
  kernel.constants[kHalfStateId] = half_state_ ? 1 : 0;
  return kernel;
}

Arguments Store::arguments(Arguments others) const {
  others.count = count_;
  others.model_degree = sh_degree_;
  others.moment_degree = moment_degree(sh_degree_, kept_);
  return others;
}

void Store::reserve(size_t count, size_t ceiling) {
  if (count <= capacity_ && capacity_ > 0) return;
  if (count > kMostListed) {
    throw work_error("the Vulkan engine holds at most {} splats", kMostListed);
  }
  allocate(capacity_for(count, ceiling), kept_);
}

void Store::keep(Kept kept) {
  if (kept <= kept_) return;
  if (kept_ == Kept::parameters) {
    allocate(capacity_, kept);
    return;
  }
  // Rows get longer, which is rare enough to go by way of the host.
  const Splats first = read(kFirstMoments);
  const Splats second = read(kSecondMoments);
  allocate(capacity_, kept);
  write(kFirstMoments, first);
  write(kSecondMoments, second);
}

void Store::allocate(size_t capacity, Kept kept) {
  workspace_.release(kScratchSlot, kScratchSlot + 1);
  workspace_.release(kBoxSlot, kSlotCount);
  workspace_.grow(kTableSlot + kParameters, capacity * kept_bytes(kParameters));
  if (kept != Kept::parameters) {
    for (const uint32_t table : {kFirstMoments, kSecondMoments}) {
      workspace_.grow(kTableSlot + table,
                      capacity * row_bytes(table, moment_degree(sh_degree_, kept)));
    }
    workspace_.grow(kStatisticsSlot, capacity * sizeof(SplatStatistics));
  }
  capacity_ = capacity;
  kept_ = kept;
}

void Store::gather(const Buffer& parents, uint32_t count) {
  const Buffer spare =
      workspace_.hold(kScratchSlot, capacity_ * row_bytes(kParameters, sh_degree_));
  count_ = count;
  for (const uint32_t table : {kParameters, kFirstMoments, kSecondMoments, kPlain}) {
    if (table != kParameters && kept_ == Kept::parameters) return;
    workspace_.launch(kernel("gather"), arguments({.code = table}), count, {parents});
    const bool statistics = table == kPlain;
    workspace_.queue.now().copy(
        workspace_[statistics ? kStatisticsSlot : kTableSlot + table], 0, spare, 0,
        whole_rows(count) * (statistics ? sizeof(SplatStatistics) : kept_bytes(table)));
  }
}

void Store::convert(uint32_t pass, uint32_t table, uint32_t first, uint32_t count) {
  Arguments parcel = arguments({.first = first, .code = table});
  parcel.count = count;
  workspace_.launch(kernel("transfer", pass), parcel, count);
}

void Store::write(uint32_t table, const Splats& splats) {
  for (uint32_t first = 0; first < count_; first += kParcelRows) {
    const uint32_t count = std::min(kParcelRows, count_ - first);
    std::vector<float> plain(whole_rows(count) * row_bytes(kPlain, sh_degree_) / sizeof(float));
    for_each_value(plain, splats, first, count, [](float& to, float from) { to = from; });
    workspace_.queue.upload<float>(workspace_.hold(kScratchSlot, plain.size() * sizeof(float)),
                                   plain);
    convert(0, table, first, count);
  }
  workspace_.queue.finish();
}

Splats Store::read(uint32_t table) {
  Splats splats(count_, sh_degree_);
  const size_t row_values = row_bytes(kPlain, sh_degree_) / sizeof(float);
  std::vector<float> plain;
  for (uint32_t first = 0; first < count_; first += kParcelRows) {
    const uint32_t count = std::min(kParcelRows, count_ - first);
    plain.resize(whole_rows(count) * row_values);
    const Buffer scratch = workspace_.hold(kScratchSlot, plain.size() * sizeof(float));
    if (table != kPlain) convert(1, table, first, count);
    workspace_.queue.download<float>(plain, scratch, table == kPlain ? first * row_values : 0);
    for_each_value(plain, splats, first, count, [](float from, float& to) { to = from; });
  }
  return splats;
}

void Store::set(const Splats& splats) {
  count_ = capacity_ = 0;
  kept_ = Kept::parameters;
  workspace_.release(kTableSlot, kStatisticsSlot + 1);
  sh_degree_ = splats.sh_degree;
  antialiased_ = splats.antialiased;
  reserve(splats.size(), splats.size());
  count_ = splats.size();
  write(kParameters, splats);
}

void Store::restore(const TrainingState& state) {
  set(state.splats);
  keep(kept_for(state));
  workspace_.queue.upload<SplatStatistics>(workspace_[kStatisticsSlot], state.statistics);
  write(kFirstMoments, state.first_moments);
  write(kSecondMoments, state.second_moments);
}

Splats Store::splats() {
  Splats result = read(kParameters);
  result.antialiased = antialiased_;
  return result;
}

TrainingState Store::save() {
  keep(Kept::core_moments);
  TrainingState state{splats(), read(kFirstMoments), read(kSecondMoments),
                      std::vector<SplatStatistics>(count_)};
  workspace_.queue.download<SplatStatistics>(state.statistics, workspace_[kStatisticsSlot]);
  return state;
}

}  // namespace splat::vulkan
