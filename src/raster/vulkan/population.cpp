#include "raster/vulkan/population.h"

#include <algorithm>
#include <numeric>

#include "raster/vulkan/frames.h"

namespace splat::vulkan {
namespace {

// The shaders take these by number.
static_assert(static_cast<int>(Quantity::views) == 2 &&
              static_cast<int>(Quantity::peak_nearness) == 9);
static_assert(static_cast<int>(Operation::greater) == 7);

// An Array cannot point into a Vulkan buffer, so its deleter holds one.
struct Recycler {
  Buffer buffer;
  std::vector<Buffer>* idle;

  void operator()(const float* token) {
    idle->push_back(std::move(buffer));
    delete token;
  }
};

Buffer buffer_of(const Array& array) {
  return array ? std::get_deleter<Recycler>(array)->buffer : nullptr;
}

}  // namespace

std::vector<Kernel> DevicePopulation::edit_kernels() const {
  return {store_.kernel("transfer"),    store_.kernel("morton_keys"), pass_of("radix_pass", 0),
          pass_of("radix_pass", 1),     Kernel{"scan_items"},         Kernel{"scan_groups"},
          store_.kernel("gather"),      store_.kernel("measure"),     Kernel{"combine"},
          Kernel{"sum_values"},         pass_of("top_k", 0),          pass_of("top_k", 1),
          store_.kernel("families", 0), store_.kernel("families", 1), store_.kernel("families", 2),
          store_.kernel("fade"),        store_.kernel("transfer", 1), store_.kernel("distances")};
}

Array DevicePopulation::new_array() {
  const size_t bytes = store_.capacity() * sizeof(float);
  std::erase_if(idle_arrays_, [&](const Buffer& array) { return array->bytes < bytes; });
  if (idle_arrays_.empty()) idle_arrays_.push_back(workspace_.memory.on_device(bytes));
  Recycler recycler{std::move(idle_arrays_.back()), &idle_arrays_};
  idle_arrays_.pop_back();
  return {new float{}, std::move(recycler)};
}

void DevicePopulation::for_each_splat(const Kernel& kernel, const Arguments& arguments,
                                      std::initializer_list<Buffer> operands) {
  workspace_.launch(kernel, store_.arguments(arguments), count(), operands);
}

Array DevicePopulation::measure(Quantity quantity) {
  store_.keep(Kept::core_moments);
  Array out = new_array();
  for_each_splat(store_.kernel("measure"), {.code = static_cast<uint32_t>(quantity)},
                 {buffer_of(out)});
  return out;
}

Array DevicePopulation::distances(Vec3f from) {
  Array out = new_array();
  for_each_splat(store_.kernel("distances"), {.numbers = vec4_of(from)}, {buffer_of(out)});
  return out;
}

Array DevicePopulation::combine(Operation operation, const Operand& a, const Operand& b) {
  Array out = new_array();
  for_each_splat({"combine"},
                 {.numbers = {a.constant, b.constant}, .code = static_cast<uint32_t>(operation)},
                 {buffer_of(out), buffer_of(a.array), buffer_of(b.array)});
  return out;
}

Array DevicePopulation::uniform(Random random) {
  Array out = new_array();
  for_each_splat({"draw_uniform"}, {.random = words_of(random)}, {buffer_of(out)});
  return out;
}

double DevicePopulation::sum(const Array& values) {
  if (!values) return 0;
  const Array on_device = new_array();
  for_each_splat({"sum_values"}, {}, {buffer_of(on_device), buffer_of(values)});
  std::vector<float> shares(divide_up<size_t>(count(), kThreads));
  workspace_.queue.download<float>(shares, buffer_of(on_device));
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

void DevicePopulation::scan(const Array& within, const Array& starts, uint32_t count) {
  const auto operands = {buffer_of(within), buffer_of(starts)};
  workspace_.launch({"scan_items"}, {.count = count}, count, operands);
  workspace_.launch({"scan_groups"}, {.count = count}, 1, operands);
}

Array DevicePopulation::sort(const Array& keys) {
  const uint32_t runs = divide_up(store_.count(), kKeysPerThread);
  const Array within = new_array();
  const Array starts = new_array();
  // An even number of digits leaves the result where the input was.
  std::array from{keys, new_array()};
  std::array to{new_array(), new_array()};
  for (uint32_t bit = 0; bit < 32; bit += kDigitBits) {
    const auto operands = {buffer_of(within),  buffer_of(starts), buffer_of(from[0]),
                           buffer_of(from[1]), buffer_of(to[0]),  buffer_of(to[1])};
    const Arguments digit = store_.arguments({.first = bit});
    workspace_.launch(pass_of("radix_pass", 0), digit, runs, operands);
    scan(within, starts, runs << kDigitBits);
    workspace_.launch(pass_of("radix_pass", 1), digit, runs, operands);
    std::swap(from, to);
  }
  return from[1];
}

Array DevicePopulation::top_k(const Array& scores, size_t k) {
  const Array keys = new_array();
  for_each_splat(pass_of("top_k", 0), {}, {buffer_of(keys), buffer_of(scores)});
  const Array order = sort(keys);
  Array out = new_array();
  for_each_splat(pass_of("top_k", 1), {.first = static_cast<uint32_t>(std::min(k, count()))},
                 {buffer_of(keys), nullptr, buffer_of(order), buffer_of(out)});
  return out;
}

Array DevicePopulation::sample(const Array& weights, size_t draws, Random random) {
  const Array within = new_array();
  const Array starts = new_array();
  Array out = new_array();
  const auto operands = {buffer_of(within), buffer_of(starts), buffer_of(weights), buffer_of(out)};
  for_each_splat(pass_of("sample", 0), {}, operands);
  scan(within, starts, store_.count());
  workspace_.launch(
      pass_of("sample", 1),
      {.random = words_of(random), .count = static_cast<uint32_t>(draws), .first = store_.count()},
      draws, operands);
  for_each_splat(pass_of("sample", 2), {}, operands);
  return out;
}

void DevicePopulation::apply(const Edit& edit) {
  const Array within = new_array();
  const Array starts = new_array();
  const auto run_pass = [&](uint32_t pass, const Array& parents) {
    for_each_splat(store_.kernel("families", pass), {.random = words_of(edit.random)},
                   {buffer_of(within), buffer_of(starts), buffer_of(parents), buffer_of(edit.drop),
                    buffer_of(edit.clone), buffer_of(edit.split), buffer_of(edit.bisect),
                    buffer_of(edit.share)});
  };
  run_pass(0, nullptr);
  scan(within, starts, store_.count());
  uint64_t total = 0;
  workspace_.queue.download<uint64_t>({&total, 1}, buffer_of(starts),
                                      divide_up(store_.count(), kThreads));

  store_.reserve(total, splat_limit(store_.sh_degree()));
  const Array parents = new_array();
  run_pass(1, parents);
  store_.gather(buffer_of(parents), total);
  run_pass(2, parents);
  workspace_.queue.finish();
}

void DevicePopulation::fade(float factor, float ceiling, const Array& spared) {
  store_.keep(Kept::core_moments);
  for_each_splat(store_.kernel("fade"), {.numbers = {factor, ceiling}}, {buffer_of(spared)});
  workspace_.queue.finish();
}

void DevicePopulation::sort_spatially(Vec3f centre, float radius) {
  const Array keys = new_array();
  for_each_splat(store_.kernel("morton_keys"), {.numbers = vec4_of(centre, radius)},
                 {buffer_of(keys)});
  const Array order = sort(keys);
  store_.gather(buffer_of(order), store_.count());
  workspace_.queue.finish();
}

void DevicePopulation::clear_statistics() {
  if (store_.kept() != Kept::parameters) workspace_.queue.now().zero(workspace_[kStatisticsSlot]);
}

}  // namespace splat::vulkan
