// The splats, their moments and their statistics on the device.
#pragma once

#include "gpu/cuda/queue.cuh"
#include "model/splats.h"
#include "raster/cuda/store/layout.cuh"
#include "raster/kept.h"

namespace splat::cuda {

// The workspace buffer that a step uses for pairs, and edits and transfers use between steps.
inline constexpr std::string_view kScratch = "scratch";

// In an index of parents, marks a child whose moments start at zero.
inline constexpr uint32_t kFreshMoments = 0x80000000U;

struct alignas(16) StatisticsRow : SplatStatistics {};

class Store {
 public:
  Store(Memory& memory, Queue& queue, Workspace& workspace, bool half)
      : memory_(memory), queue_(queue), workspace_(workspace), half_(half) {}

  [[nodiscard]] uint32_t count() const { return count_; }
  [[nodiscard]] uint32_t capacity() const { return capacity_; }
  [[nodiscard]] int sh_degree() const { return sh_degree_; }
  [[nodiscard]] bool antialiased() const { return antialiased_; }
  [[nodiscard]] Tables tables() const { return {table(0), table(1), table(2)}; }
  [[nodiscard]] StatisticsRow* statistics() const { return statistics_.get(); }
  [[nodiscard]] Kept kept() const { return kept_; }
  [[nodiscard]] size_t bytes_per_splat(int sh_degree, Kept kept) const;
  // Of its widest table, which is there twice while it grows.
  [[nodiscard]] size_t row_bytes(int sh_degree) const;

  // Calls `action` with the State that the tables are in.
  template <class Action>
  auto with_state(const Action& action) const {
    return half_ ? action(HalfState{}) : action(Fp32State{});
  }

  // Keeps only their parameters.
  void set(const Splats& splats);
  // Keeps at least that from now on. Keeping more empties the workspace.
  void keep(Kept kept);
  // Leaves the tables as they happen to be.
  void resize(size_t count, int sh_degree, bool antialiased);
  void restore(const TrainingState& state);
  Splats splats();
  TrainingState save();
  // Reads any table in FullLayout that has a row for each splat.
  Splats read_full(Table table);

  // Makes room with some to spare, though not past `ceiling`. Growing empties the workspace.
  void reserve(size_t count, size_t ceiling);
  // Splat i becomes a copy of splat parents[i], for `count` splats within the capacity.
  void gather(const uint32_t* parents, uint32_t count);

 private:
  [[nodiscard]] int columns(int which, int sh_degree, Kept kept) const;
  [[nodiscard]] Table table(int which) const {
    return {tables_[which].get(), columns(which, sh_degree_, kept_)};
  }
  template <class T>
  Buffer<T> zeros(size_t items);
  template <class T>
  void grow(Buffer<T>& buffer, size_t items);

  Memory& memory_;
  Queue& queue_;
  Workspace& workspace_;
  bool half_;
  uint32_t count_ = 0;
  uint32_t capacity_ = 0;
  int sh_degree_ = 0;
  bool antialiased_ = false;
  Kept kept_ = Kept::parameters;
  std::array<Buffer<uint4>, 3> tables_;
  Buffer<StatisticsRow> statistics_;
};

}  // namespace splat::cuda
