#include "raster/cuda/store/store.cuh"
#include "raster/cuda/store/transfer.cuh"
#include "raster/population.h"
#include "splat/error.h"

namespace splat::cuda {
namespace {

// Tables are reordered so many columns at a time, which fit where a step has its pairs.
constexpr int kColumnsAtOnce = 4;

// Copies up to kColumnsAtOnce columns. With no `parents`, each row keeps its place.
__global__ void gather_rows(Table from, Table to, int columns, const uint32_t* parents,
                            uint32_t count, uint32_t zero_if) {
  if (thread() >= count) return;
  const uint32_t parent = parents != nullptr ? parents[thread()] : thread();
  const Row source = from.row(parent & ~kFreshMoments);
  const Row target = to.row(thread());
  // Loading all cells before storing any keeps several reads in flight.
  std::array<uint4, kColumnsAtOnce> cells{};
#pragma unroll
  for (int i = 0; i < kColumnsAtOnce; ++i) {
    if (i < columns && (parent & zero_if) == 0) cells[i] = source[i];
  }
#pragma unroll
  for (int i = 0; i < kColumnsAtOnce; ++i) {
    if (i < columns) target[i] = cells[i];
  }
}

void copy_rows(Queue& queue, Table from, Table to, int columns, uint32_t count) {
  const uint32_t* parents = nullptr;
  queue.launch(gather_rows, cover(count), from, to, columns, parents, count, 0U);
}

__global__ void gather_statistics(const StatisticsRow* from, StatisticsRow* to,
                                  const uint32_t* parents, uint32_t count) {
  if (thread() < count) to[thread()] = from[parents[thread()] & ~kFreshMoments];
}

}  // namespace

int Store::columns(int which, int sh_degree, Kept kept) const {
  return with_state([&]<class State>(State) {
    if (which == 0) return State::Parameters::columns(sh_degree);
    if (kept == Kept::parameters) return 0;
    return State::Moments::columns(kept == Kept::band_moments ? sh_degree : 0);
  });
}

size_t Store::bytes_per_splat(int sh_degree, Kept kept) const {
  return row_bytes(sh_degree) + 2 * sizeof(uint4) * columns(1, sh_degree, kept) +
         (kept == Kept::parameters ? 0 : sizeof(StatisticsRow));
}

size_t Store::row_bytes(int sh_degree) const {
  return sizeof(uint4) * columns(0, sh_degree, kept_);
}

template <class T>
Buffer<T> Store::zeros(size_t items) {
  Buffer<T> buffer = memory_.allocate<T>(items);
  queue_.zero(buffer.get(), bytes_of(buffer));
  return buffer;
}

template <class T>
void Store::grow(Buffer<T>& buffer, size_t items) {
  Buffer<T> larger = zeros<T>(items);
  queue_.copy(larger.get(), buffer.get(), std::min(bytes_of(buffer), bytes_of(larger)));
  buffer = std::move(larger);
}

void Store::reserve(size_t count, size_t ceiling) {
  if (count <= capacity_ && capacity_ > 0) return;
  if (count > kMostListed)
    throw Error("the CUDA engine holds at most " + std::to_string(kMostListed) + " splats");
  const size_t capacity = capacity_for(count, ceiling);
  workspace_.clear();
  grow(tables_[0], capacity * table(0).columns);
  if (kept_ != Kept::parameters) {
    for (const int which : {1, 2}) grow(tables_[which], capacity * table(which).columns);
    grow(statistics_, capacity);
  }
  capacity_ = static_cast<uint32_t>(capacity);
}

void Store::keep(Kept kept) {
  if (kept <= kept_) return;
  workspace_.clear();
  // All is allocated first, so that a lack of memory loses nothing.
  const int width = columns(1, sh_degree_, kept);
  std::array wider{zeros<uint4>(size_t{capacity_} * width),
                   zeros<uint4>(size_t{capacity_} * width)};
  if (kept_ == Kept::parameters) {
    statistics_ = zeros<StatisticsRow>(capacity_);
  } else {
    static_assert(FullLayout::columns(0) <= kColumnsAtOnce);
    for (const int which : {1, 2})
      copy_rows(queue_, table(which), {wider[which - 1].get(), width}, table(which).columns,
                count_);
    queue_.wait();
  }
  std::ranges::move(wider, &tables_[1]);
  kept_ = kept;
}

void Store::gather(const uint32_t* parents, uint32_t count) {
  static_assert(sizeof(StatisticsRow) <= kColumnsAtOnce * sizeof(uint4));
  auto* cells = workspace_.get<uint4>(kScratch, size_t{capacity_} * kColumnsAtOnce);
  for (int which = 0; which < 3; ++which) {
    for (int first = 0; first < table(which).columns; first += kColumnsAtOnce) {
      const Table part = table(which).from(first);
      const Table spare{cells, std::min(kColumnsAtOnce, part.columns - first)};
      queue_.launch(gather_rows, cover(count), part, spare, spare.columns, parents, count,
                    which == 0 ? 0 : kFreshMoments);
      copy_rows(queue_, spare, part, spare.columns, count);
    }
  }
  if (kept_ != Kept::parameters) {
    queue_.launch(gather_statistics, cover(count), statistics(),
                  reinterpret_cast<StatisticsRow*>(cells), parents, count);
    queue_.copy(statistics(), cells, count * sizeof(StatisticsRow));
  }
  count_ = count;
}

void Store::set(const Splats& splats) {
  count_ = capacity_ = 0;
  tables_ = {};
  statistics_.reset();
  kept_ = Kept::parameters;
  sh_degree_ = splats.sh_degree;
  antialiased_ = splats.antialiased;
  reserve(splats.size(), splats.size());
  count_ = static_cast<uint32_t>(splats.size());
  with_state([&]<class State>(State) {
    write_table<typename State::Parameters>(queue_, workspace_, table(0), splats);
  });
}

void Store::resize(size_t count, int sh_degree, bool antialiased) {
  if (sh_degree != sh_degree_) set(Splats(0, sh_degree));
  reserve(count, SIZE_MAX);
  count_ = static_cast<uint32_t>(count);
  antialiased_ = antialiased;
}

void Store::restore(const TrainingState& state) {
  set(state.splats);
  keep(kept_for(state));
  queue_.upload<SplatStatistics>(statistics(), state.statistics.data(), count_);
  with_state([&]<class State>(State) {
    write_table<typename State::Moments>(queue_, workspace_, table(1), state.first_moments);
    write_table<typename State::Moments>(queue_, workspace_, table(2), state.second_moments);
  });
}

Splats Store::splats() {
  Splats result = with_state([&]<class State>(State) {
    return read_table<typename State::Parameters>(queue_, workspace_, table(0),
                                                  {count_, sh_degree_});
  });
  result.antialiased = antialiased_;
  return result;
}

TrainingState Store::save() {
  keep(Kept::core_moments);
  TrainingState state{.splats = splats(), .statistics = std::vector<SplatStatistics>(count_)};
  with_state([&]<class State>(State) {
    using Moments = typename State::Moments;
    state.first_moments = read_table<Moments>(queue_, workspace_, table(1), {count_, sh_degree_});
    state.second_moments = read_table<Moments>(queue_, workspace_, table(2), {count_, sh_degree_});
  });
  queue_.download<SplatStatistics>(state.statistics.data(), statistics(), count_);
  return state;
}

Splats Store::read_full(Table table) {
  return read_table<FullLayout>(queue_, workspace_, table, {count_, sh_degree_});
}

}  // namespace splat::cuda
