// Runs steps on a card: writes their frames to it, submits them, and reads the outcomes in one go.
#pragma once

#include "raster/cuda/costs.cuh"
#include "raster/cuda/population.cuh"
#include "raster/cuda/store/photos.cuh"

namespace splat::cuda {

class CudaExecutor final : public DevicePopulation {
 public:
  // On the calling thread's current card.
  CudaExecutor(const Backend& resolved, size_t max_bytes);

  // Each thread has a current card of its own.
  void activate() override { check(cudaSetDevice(card_), "choosing the card"); }
  Pipeline& pipeline() { return pipeline_; }

  [[nodiscard]] int sh_degree() const override { return pipeline_.store.sh_degree(); }
  void set_splats(const Splats& splats) override;
  Splats splats() override { return pipeline_.store.splats(); }
  void restore(const TrainingState& state) override;
  TrainingState save() override { return pipeline_.store.save(); }

  [[nodiscard]] bool has_room_for(std::span<const View> views) const override;
  void set_views(std::span<const View> views, bool resident) override;
  void prepare(const Recipe& recipe) override { planned_ = recipe; }
  std::vector<Outcome> run(const Job& job, std::span<const Task> tasks) override;

  void read(int layer, float* values) override;
  Photo read_photo() override;
  void read_medians(const Medians& out) override { cuda::read_medians(pipeline_, last_, out); }
  Splats read_gradients() override;
  TileLists read_tile_lists() override;

  [[nodiscard]] std::set<std::string> kernels_launched() const override;
  [[nodiscard]] size_t peak_bytes() const override { return pipeline_.memory.peak(); }
  [[nodiscard]] size_t splat_limit(int sh_degree) const override;

 private:
  struct Staging {
    Control control;
    std::array<Frame, kPlanCapacity> plan;
    std::array<Totals, kPlanCapacity> totals;
  };

  [[nodiscard]] Frame frame_of(const Job& job, const Task& task) const;
  // The most that can train beside so many bytes of photos, on pictures of so many tiles.
  [[nodiscard]] size_t splats_beside(size_t photos, size_t tiles, int sh_degree) const;
  // Where memory is short, layers that training does not draw take turns with its buffers.
  void share_workspace(const Recipe& recipe);
  [[nodiscard]] size_t pairs_that_fit() const;
  // For at least so many pairs, and for more as far as memory allows.
  void make_room(size_t pairs);
  // Gives how many of them it could.
  size_t submit(const Job& job, std::span<const Task> tasks);
  void add_times(Profile& profile);

  int card_ = 0;
  Selection standard_;
  Pinned<Staging> staging_ = make_pinned<Staging>(1);
  Buffer<StageClock> clock_ = pipeline_.memory.allocate<StageClock>(1);
  Recipe planned_{.work = Work::update};
  bool drew_unplanned_ = false;
  std::pair<uint32_t, Kept> room_made_for_{};  // The store's capacity, and what it kept.
  Limits largest_view_;
  Photos photos_;
  Frame last_{};
};

}  // namespace splat::cuda
