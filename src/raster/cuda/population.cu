#include <numeric>

#include "gpu/cuda/radix_sort.cuh"
#include "raster/cuda/population.cuh"
#include "raster/cuda/population_kernels.cuh"

namespace splat::cuda {
namespace {

Values values_of(const Array& array, float constant = 0) { return {array.get(), constant}; }

}  // namespace

template <class T>
std::shared_ptr<T> DevicePopulation::new_array() {
  static_assert(sizeof(T) == sizeof(float));
  const size_t size = pipeline_.store.capacity() + size_t{1};
  std::erase_if(idle_arrays_,
                [&](const Buffer<float>& array) { return bytes_of(array) < size * sizeof(float); });
  if (idle_arrays_.empty()) idle_arrays_.push_back(pipeline_.memory.allocate<float>(size));
  const auto owner = std::make_shared<Buffer<float>>(std::move(idle_arrays_.back()));
  idle_arrays_.pop_back();
  return {reinterpret_cast<T*>(owner->get()),
          [this, owner](T* /*data*/) { idle_arrays_.push_back(std::move(*owner)); }};
}

Array DevicePopulation::zeros() {
  Array out = new_array();
  pipeline_.queue.zero(out.get(), count() * sizeof(float));
  return out;
}

Array DevicePopulation::measure(Quantity quantity) {
  pipeline_.store.keep(Kept::core_moments);
  Array out = new_array();
  for_each_splat(measure_splats, quantity, pipeline_.store.tables().parameters,
                 pipeline_.store.statistics(), out.get());
  return out;
}

Array DevicePopulation::distances(Vec3f from) {
  Array out = new_array();
  for_each_splat(measure_distances, pipeline_.store.tables().parameters, from, out.get());
  return out;
}

Array DevicePopulation::combine(Operation operation, const Operand& a, const Operand& b) {
  Array out = new_array();
  for_each_splat(combine_values, operation, values_of(a.array, a.constant),
                 values_of(b.array, b.constant), out.get());
  return out;
}

Array DevicePopulation::uniform(Random random) {
  Array out = new_array();
  for_each_splat(draw_uniform, random, out.get());
  return out;
}

double DevicePopulation::sum(const Array& values) {
  std::array<double, 256> shares{};
  auto* on_device = pipeline_.workspace.get<double>("sum_shares", shares.size());
  pipeline_.queue.launch(sum_values, {shares.size(), 512}, pipeline_.store.count(),
                         values_of(values), on_device);
  pipeline_.queue.download(shares.data(), on_device, shares.size());
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

std::shared_ptr<uint32_t> DevicePopulation::sorted_by(uint32_t* keys) {
  constexpr int kBits = 32;  // An even number of passes, so the input is where the result will be.
  auto order = new_array<uint32_t>();
  const size_t capacity = pipeline_.store.capacity();
  auto* spare = pipeline_.workspace.get<uint32_t>(kScratch, 2 * capacity);
  for_each_splat(count_up, order.get());
  radix_sort<uint32_t>(pipeline_.queue, pipeline_.workspace, {keys, order.get()},
                       {spare, spare + capacity}, {nullptr, pipeline_.store.count()}, kBits);
  return order;
}

Array DevicePopulation::top_k(const Array& scores, size_t k) {
  const auto keys = new_array<uint32_t>();
  for_each_splat(key_by_score, values_of(scores), keys.get());
  const auto order = sorted_by(keys.get());
  Array out = new_array();
  for_each_splat(mark_best, keys.get(), order.get(), k, out.get());
  return out;
}

Array DevicePopulation::sample(const Array& weights, size_t draws, Random random) {
  const uint32_t splats = pipeline_.store.count();
  auto* starts = pipeline_.workspace.get<Word64>(kScratch, pipeline_.store.capacity() + size_t{1});
  for_each_splat(issue_tickets, values_of(weights), starts);
  scan_in_two_passes<Word64>(pipeline_.queue, pipeline_.workspace,
                             {starts, starts, {nullptr, splats}, nullptr});
  Array out = zeros();
  pipeline_.queue.launch(draw_tickets, cover(draws), draws, random, starts, splats, out.get());
  return out;
}

void DevicePopulation::apply(const Edit& edit) {
  Store& store = pipeline_.store;
  const Fates fates{values_of(edit.drop), values_of(edit.clone), values_of(edit.split),
                    values_of(edit.bisect), values_of(edit.share)};
  const auto starts = new_array<uint32_t>();
  for_each_splat(size_families, fates, starts.get());
  scan_in_two_passes<uint32_t>(pipeline_.queue, pipeline_.workspace,
                               {starts.get(), starts.get(), {nullptr, store.count()}, nullptr});
  uint32_t total = 0;
  pipeline_.queue.download(&total, starts.get() + store.count(), 1);

  // Rows to spare would take room from the pairs, so there are none beyond the aim.
  const size_t limit = splat_limit(store.sh_degree());
  store.reserve(total, total <= aim.splats ? std::min(limit, aim.splats) : limit);
  const auto parents = new_array<uint32_t>();
  for_each_splat(name_parents, fates, starts.get(), parents.get());
  store.gather(parents.get(), total);
  for_each_splat(shape_children, fates, edit.random, starts.get(), parents.get(),
                 store.tables().parameters);
  pipeline_.queue.wait();
}

void DevicePopulation::fade(float factor, float ceiling, const Array& spared) {
  pipeline_.store.keep(Kept::core_moments);
  pipeline_.store.with_state([&]<class State>(State) {
    for_each_splat(fade_splats<typename State::Moments>, pipeline_.store.tables(), factor, ceiling,
                   values_of(spared, 0));
  });
}

void DevicePopulation::sort_spatially(Vec3f centre, float radius) {
  Store& store = pipeline_.store;
  const auto keys = new_array<uint32_t>();
  for_each_splat(key_by_position, store.tables().parameters, centre, radius, keys.get());
  store.gather(sorted_by(keys.get()).get(), store.count());
  pipeline_.queue.wait();
}

void DevicePopulation::clear_statistics() {
  if (pipeline_.store.kept() == Kept::parameters) return;
  pipeline_.queue.zero(pipeline_.store.statistics(), count() * sizeof(StatisticsRow));
}

}  // namespace splat::cuda
