// The density primitives, over arrays that stay on the device.
#pragma once

#include <vector>

#include "raster/cuda/step/pipeline.cuh"
#include "raster/executor.h"

namespace splat::cuda {

class DevicePopulation : public Executor {
 public:
  [[nodiscard]] size_t count() const final { return pipeline_.store.count(); }
  Array measure(Quantity quantity) final;
  Array distances(Vec3f from) final;
  Array combine(Operation operation, const Operand& a, const Operand& b) final;
  Array uniform(Random random) final;
  double sum(const Array& values) final;
  Array top_k(const Array& scores, size_t k) final;
  Array sample(const Array& weights, size_t draws, Random random) final;
  void apply(const Edit& edit) final;
  void fade(float factor, float ceiling, const Array& spared) final;
  void sort_spatially(Vec3f centre, float radius) final;
  void clear_statistics() final;

 protected:
  DevicePopulation(const Backend& resolved, size_t max_bytes)
      : Executor(resolved), pipeline_(max_bytes, resolved.at("state") == "half") {}

  void free_idle_arrays() { idle_arrays_.clear(); }

  Pipeline pipeline_;

 private:
  // Four bytes for each splat and one more, not cleared. Arrays are recycled, as allocating is
  // slow.
  template <class T = float>
  std::shared_ptr<T> new_array();
  Array zeros();
  // The splats' indices, stably sorted by `keys`, which are sorted too.
  std::shared_ptr<uint32_t> sorted_by(uint32_t* keys);
  template <class... Parameters, class... Arguments>
  void for_each_splat(void (*kernel)(uint32_t, Parameters...), const Arguments&... arguments) {
    pipeline_.queue.launch(kernel, cover(count()), pipeline_.store.count(), arguments...);
  }

  std::vector<Buffer<float>> idle_arrays_;
};

}  // namespace splat::cuda
