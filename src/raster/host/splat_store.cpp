#include "raster/host/splat_store.h"

#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>

#include "base/parallel.h"
#include "raster/host/huge_pages.h"
#include "splat/error.h"

namespace splat {
namespace {

// An Array's deleter owns its values, and so knows how many there are.
struct Owner {
  std::vector<float> values;
  void operator()(float* /*first*/) { values = std::vector<float>(); }
};

Array to_array(std::vector<float> values) {
  float* first = values.data();
  return {first, Owner{std::move(values)}};
}

template <class Function>
Array tabulate(size_t count, const Function& value_at) {
  std::vector<float> values(count);
  parallel_each(count, 16 * kSplatGrain, [&](size_t i) { values[i] = value_at(i); });
  return to_array(std::move(values));
}

// Reads an array, or a constant in place of the null array.
class Reader {
 public:
  Reader(const Array& array, size_t count, float constant = 0)
      : values_(array.get()), constant_(constant) {
    const auto* owner = std::get_deleter<Owner>(array);
    if (array && (owner == nullptr || owner->values.size() != count)) {
      throw Error("an array of per-splat values does not belong to the current splats");
    }
  }
  float operator[](size_t i) const { return values_ == nullptr ? constant_ : values_[i]; }

 private:
  const float* values_;
  float constant_;
};

// Keeps the memory that it can. The values mean nothing afterwards.
void refit(Splats& splats, size_t count, int sh_degree) {
  const auto fit = [](auto& values, size_t size) {
    if (size > values.capacity()) reserve_huge_pages(values, size + size / 4);
    values.resize(size);
  };
  splats.sh_degree = sh_degree;
  fit(splats.means, count);
  fit(splats.log_scales, count);
  fit(splats.rotations, count);
  fit(splats.opacity_logits, count);
  fit(splats.sh, count * sh_count(sh_degree));
}

Splats zero_splats(size_t count, int sh_degree) {
  Splats zeros;
  refit(zeros, count, sh_degree);
  return zeros;
}

TrainingState zero_state(size_t count, const Splats& like) {
  // Most of the time goes on the first touch of these pages.
  TrainingState state;
  tbb::parallel_invoke([&] { state.splats = zero_splats(count, like.sh_degree); },
                       [&] { state.first_moments = zero_splats(count, like.sh_degree); },
                       [&] { state.second_moments = zero_splats(count, like.sh_degree); },
                       [&] { state.statistics.resize(count); });
  state.splats.antialiased = like.antialiased;
  return state;
}

}  // namespace

void SplatStore::set_splats(const Splats& splats) {
  state_ = zero_state(splats.size(), splats);
  state_.splats = splats;
}

void SplatStore::restore(const TrainingState& state) {
  state_ = zero_state(state.splats.size(), state.splats);  // The copy keeps its pages.
  state_ = state;
}

Array SplatStore::measure(Quantity quantity) {
  return tabulate(count(), [&](size_t i) {
    return quantity_of(quantity, state_.splats.geometry(i), state_.statistics[i]);
  });
}

Array SplatStore::distances(Vec3f from) {
  return tabulate(count(), [&](size_t i) { return length(state_.splats.means[i] - from); });
}

Array SplatStore::combine(Operation operation, const Operand& a, const Operand& b) {
  const Reader left(a.array, count(), a.constant);
  const Reader right(b.array, count(), b.constant);
  return tabulate(count(), [&](size_t i) { return operate(operation, left[i], right[i]); });
}

Array SplatStore::uniform(Random random) {
  return tabulate(count(), [&](size_t i) { return random.at(i).uniform(); });
}

double SplatStore::sum(const Array& values) {
  const Reader value(values, count());
  double total = 0;
  for (size_t i = 0; i < count(); ++i) total += value[i];
  return total;
}

Array SplatStore::top_k(const Array& scores, size_t k) {
  const Reader score(scores, count());
  std::vector<size_t> best;
  for (size_t i = 0; i < count(); ++i) {
    if (score[i] > 0) best.push_back(i);
  }
  if (k < best.size()) {
    std::nth_element(
        best.begin(), best.begin() + static_cast<ptrdiff_t>(k), best.end(),
        [&](size_t a, size_t b) { return score[a] == score[b] ? a < b : score[a] > score[b]; });
    best.resize(k);
  }
  std::vector<float> chosen(count());
  for (const size_t i : best) chosen[i] = 1;
  return to_array(std::move(chosen));
}

Array SplatStore::sample(const Array& weights, size_t draws, Random random) {
  const Reader weight(weights, count());
  std::vector<uint64_t> ticket_ends(count());
  uint64_t total = 0;
  for (size_t i = 0; i < count(); ++i) {
    total += sampling_tickets(weight[i]);
    ticket_ends[i] = total;
  }
  std::vector<float> hits(count());
  for (size_t draw = 0; total > 0 && draw < draws; ++draw) {
    const uint64_t ticket = drawn_ticket(random, static_cast<uint32_t>(draw), total);
    hits[std::ranges::upper_bound(ticket_ends, ticket) - ticket_ends.begin()]++;
  }
  return to_array(std::move(hits));
}

void SplatStore::apply(const Edit& edit) {
  const size_t parents = count();
  const Reader drop(edit.drop, parents);
  const Reader clone(edit.clone, parents);
  const Reader split(edit.split, parents);
  const Reader bisect(edit.bisect, parents);
  const Reader share(edit.share, parents);
  std::vector<Family> families(parents);
  std::vector<size_t> first_child(parents + 1);
  parallel_each(parents, kSplatGrain, [&](size_t i) {
    families[i] = family_of({drop[i], clone[i], split[i], bisect[i], share[i]});
  });
  for (size_t i = 0; i < parents; ++i) first_child[i + 1] = first_child[i] + families[i].size;

  std::vector<Origin> origins(first_child.back());
  parallel_each(parents, kSplatGrain, [&](size_t i) {
    for (uint32_t child = 0; child < families[i].size; ++child) {
      origins[first_child[i] + child] = {i, inherits_moments(families[i], child)};
    }
  });
  regroup(origins);
  Splats& splats = state_.splats;
  parallel_each(parents, kSplatGrain, [&](size_t i) {
    for (uint32_t child = 0; child < families[i].size; ++child) {
      const size_t place = first_child[i] + child;
      splats.set_geometry(place,
                          child_of(splats.geometry(place), families[i], child, edit.random.at(i)));
    }
  });
}

// Each part is copied into the memory that the one before has left, since fresh pages cost more
// than the copy does.
void SplatStore::regroup(std::span<const Origin> origins) {
  const size_t bands = sh_count(sh_degree());
  for (Splats* part : {&state_.splats, &state_.first_moments, &state_.second_moments}) {
    refit(spare_, origins.size(), part->sh_degree);
    spare_.antialiased = part->antialiased;
    parallel_each(origins.size(), kSplatGrain, [&](size_t i) {
      const auto [source, keeps_moments] = origins[i];
      if (keeps_moments || part == &state_.splats) {
        spare_.set_geometry(i, part->geometry(source));
        std::copy_n(&part->sh[source * bands], bands, &spare_.sh[i * bands]);
      } else {
        spare_.set_geometry(i, {});
        std::fill_n(&spare_.sh[i * bands], bands, Vec3f{});
      }
    });
    std::swap(*part, spare_);
  }
  std::vector<SplatStatistics> statistics(origins.size());
  parallel_each(origins.size(), kSplatGrain,
                [&](size_t i) { statistics[i] = state_.statistics[origins[i].source]; });
  state_.statistics = std::move(statistics);
}

void SplatStore::fade(float factor, float ceiling, const Array& spared) {
  const Reader is_spared(spared, count(), 0);
  std::vector<float>& logits = state_.splats.opacity_logits;
  parallel_each(count(), kSplatGrain, [&](size_t i) {
    if (is_spared[i] > 0) return;
    logits[i] = faded_logit(logits[i], factor, ceiling);
    state_.first_moments.opacity_logits[i] = 0;
    state_.second_moments.opacity_logits[i] = 0;
  });
}

void SplatStore::sort_spatially(Vec3f centre, float radius) {
  std::vector<std::pair<uint32_t, size_t>> order(count());
  parallel_each(count(), kSplatGrain, [&](size_t i) {
    order[i] = {morton_code(state_.splats.means[i], centre, radius), i};
  });
  tbb::parallel_sort(order);  // No two are equal, so the threads cannot change the result.
  std::vector<Origin> origins(count());
  for (size_t i = 0; i < count(); ++i) origins[i] = {order[i].second, true};
  regroup(origins);
}

void SplatStore::clear_statistics() { state_.statistics.assign(count(), {}); }

}  // namespace splat
