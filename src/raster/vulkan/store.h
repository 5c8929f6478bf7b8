// The splats, their moments and their statistics on the device. See shaders/common/tables.glsl.
#pragma once

#include "gpu/vulkan/workspace.h"
#include "model/splats.h"
#include "raster/kept.h"
#include "raster/vulkan/shaders/layout.h"

namespace splat::vulkan {

class Store {
 public:
  Store(Workspace& workspace, bool half_state);

  [[nodiscard]] uint32_t count() const { return count_; }
  [[nodiscard]] uint32_t capacity() const { return capacity_; }
  [[nodiscard]] int sh_degree() const { return sh_degree_; }
  [[nodiscard]] bool antialiased() const { return antialiased_; }
  [[nodiscard]] Kept kept() const { return kept_; }
  [[nodiscard]] size_t row_bytes(uint32_t table, int sh_degree) const;
  // With the spare table that an edit needs.
  [[nodiscard]] size_t bytes_per_splat(int sh_degree, Kept kept) const;

  // A kernel that knows how the tables are stored, and its arguments for all splats.
  [[nodiscard]] Kernel kernel(std::string shader, uint32_t pass = 0) const;
  [[nodiscard]] Arguments arguments(Arguments others = {}) const;

  // Keeps only their parameters.
  void set(const Splats& splats);
  // Keeps at least that from now on.
  void keep(Kept kept);
  void restore(const TrainingState& state);
  Splats splats();
  TrainingState save();
  // Of any table. The plain one must have a row for every splat.
  Splats read(uint32_t table);

  // Leaves some room to spare, but not beyond `ceiling`.
  void reserve(size_t count, size_t ceiling);
  // Makes splat i a copy of splat parents[i]; see shaders/edit/operands.glsl.
  void gather(const Buffer& parents, uint32_t count);

 private:
  // Of a row as it is now.
  [[nodiscard]] size_t kept_bytes(uint32_t table) const;
  void allocate(size_t capacity, Kept kept);
  void write(uint32_t table, const Splats& splats);
  void convert(uint32_t pass, uint32_t table, uint32_t first, uint32_t count);

  Workspace& workspace_;
  bool half_state_;
  uint32_t count_ = 0;
  uint32_t capacity_ = 0;
  int sh_degree_ = 0;
  bool antialiased_ = false;
  Kept kept_ = Kept::parameters;
};

}  // namespace splat::vulkan
