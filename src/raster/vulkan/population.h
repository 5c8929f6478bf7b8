// The density primitives, as kernels over arrays that stay on the device.
#pragma once

#include "raster/executor.h"
#include "raster/vulkan/store.h"

namespace splat::vulkan {

class DevicePopulation : public Executor {
 public:
  DevicePopulation(Gpu& gpu, const Backend& resolved, size_t max_bytes)
      : Executor(resolved),
        workspace_(gpu, max_bytes, sizeof(Control)),
        store_(workspace_, resolved.at("state") == "half") {}

  [[nodiscard]] size_t count() const final { return store_.count(); }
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
  // Those that a training is likely to need, about in order.
  [[nodiscard]] std::vector<Kernel> edit_kernels() const;

  Workspace workspace_;
  Store store_;

 private:
  Array new_array();
  void for_each_splat(const Kernel& kernel, const Arguments& arguments,
                      std::initializer_list<Buffer> operands);
  // See shaders/edit/scanned.glsl.
  void scan(const Array& within, const Array& starts, uint32_t count);
  // Sorts the keys, and gives the place that each came from.
  Array sort(const Array& keys);

  std::vector<Buffer> idle_arrays_;
};

}  // namespace splat::vulkan
