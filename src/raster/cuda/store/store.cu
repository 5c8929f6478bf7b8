#include "raster/cuda/store/store.cuh"
#include "raster/cuda/store/transfer.cuh"
#include "raster/population.h"
#include "splat/error.h"

namespace splat::cuda {
namespace {

__global__ void gather_rows(Table from, Table to, const uint32_t* parents, uint32_t count,
                            uint32_t zero_if) {
  if (thread() >= count) return;
  const uint32_t parent = parents[thread()];
  const Row source = from.row(parent & ~kFreshMoments);
  const Row target = to.row(thread());
  // Loading a few cells before storing any keeps several reads in flight.
  constexpr int kBatch = 4;
  for (int first = 0; first < from.columns; first += kBatch) {
    std::array<uint4, kBatch> cells{};
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i < from.columns && (parent & zero_if) == 0) cells[i] = source[first + i];
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i < from.columns) target[first + i] = cells[i];
    }
  }
}

__global__ void gather_statistics(const StatisticsRow* from, StatisticsRow* to,
                                  const uint32_t* parents, uint32_t count) {
  if (thread() < count) to[thread()] = from[parents[thread()] & ~kFreshMoments];
}

}  // namespace

int Store::columns(int which, int sh_degree) const {
  return with_state([&]<class State>(State) {
    return which == 0 ? State::Parameters::columns(sh_degree) : State::Moments::columns(sh_degree);
  });
}

size_t Store::bytes_per_splat(int sh_degree) const {
  return 2 * sizeof(uint4) * (columns(0, sh_degree) + columns(1, sh_degree)) +
         sizeof(StatisticsRow);
}

template <class T>
void Store::grow(Buffer<T>& buffer, size_t items) {
  Buffer<T> larger = memory_.allocate<T>(items);
  queue_.zero(larger.get(), bytes_of(larger));
  queue_.copy(larger.get(), buffer.get(), std::min(bytes_of(buffer), bytes_of(larger)));
  buffer = std::move(larger);
}

void Store::reserve(size_t count, size_t ceiling) {
  if (count <= capacity_ && capacity_ > 0) return;
  if (count > kMostListed)
    throw Error("the CUDA engine holds at most " + std::to_string(kMostListed) + " splats");
  const size_t capacity = capacity_for(count, ceiling);
  workspace_.clear();
  for (int which = 0; which < 3; ++which)
    grow(tables_[which], capacity * columns(which, sh_degree_));
  grow(statistics_, capacity);
  capacity_ = static_cast<uint32_t>(capacity);
}

void Store::gather(const uint32_t* parents, uint32_t count) {
  auto* spare = workspace_.get<uint4>(kScratch, static_cast<size_t>(capacity_) * table(0).columns);
  const size_t rows = static_cast<size_t>(divide_up(count, kWarp)) * kWarp;
  for (int which = 0; which < 3; ++which) {
    const Table from = table(which);
    queue_.launch(gather_rows, cover(count), from, Table{spare, from.columns}, parents, count,
                  which == 0 ? 0 : kFreshMoments);
    queue_.copy(from.cells, spare, rows * from.columns * sizeof(uint4));
  }
  queue_.launch(gather_statistics, cover(count), statistics(),
                reinterpret_cast<StatisticsRow*>(spare), parents, count);
  queue_.copy(statistics(), spare, count * sizeof(StatisticsRow));
  count_ = count;
}

void Store::set(const Splats& splats) {
  count_ = capacity_ = 0;
  tables_ = {};
  statistics_.reset();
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
