#include <algorithm>

#include "gpu/cuda/queue.cuh"
#include "sfm/matching/cuda/matcher.h"
#include "sfm/matching/cuda/nearest.cuh"

namespace splat::sfm {
namespace {

constexpr uint32_t kMatchThreads = 128;

struct PairJob {
  DescriptorList a, b;
  uint32_t room;  // Where its a.count places among the candidates begin.
};

// Where a pair's matches lie among those of its launch.
struct MatchRun {
  uint32_t first, count;
};

struct MatchBuffers {
  Match* candidates;
  Match* packed;  // Null to count only.
  uint32_t* packed_count;
  MatchRun* runs;
};

__device__ __forceinline__ bool accept_neighbour(Match& item, uint32_t neighbour, bool back) {
  if (back) return neighbour == item.a;
  item.b = neighbour;
  return neighbour != kNoNeighbour;
}

// Going forward, lists the features of `a` that have a neighbour. Going back, keeps those of the
// list that are their neighbour's neighbour. Gives the list's new length.
__device__ __forceinline__ uint32_t winnow(const PairJob& job, bool back, Match* list,
                                           uint32_t length) {
  uint32_t kept = 0;
  for (uint32_t first = 0; first < length; first += kMatchThreads * kQueriesPerLane) {
    const uint32_t own = first + threadIdx.x * kQueriesPerLane;
    Match items[kQueriesPerLane];
    uint32_t indices[kQueriesPerLane];
    for (uint32_t i = 0; i < kQueriesPerLane; ++i) {
      items[i] = back && own + i < length ? list[own + i] : Match{static_cast<uint16_t>(own + i)};
      indices[i] = back ? items[i].b : items[i].a;
    }
    if (__any_sync(cuda::kAllLanes, own < length))
      find_nearest(back ? job.b : job.a, back ? job.a : job.b, indices);

    uint32_t passed = 0;
    for (uint32_t i = 0; i < kQueriesPerLane; ++i) {
      if (accept_neighbour(items[i], indices[i], back) && own + i < length) passed |= 1U << i;
    }
    const auto places = cuda::block_prefix<uint32_t>(__popc(passed));
    uint32_t place = kept + places.before;
    for (uint32_t i = 0; i < kQueriesPerLane; ++i) {
      if (passed >> i & 1) list[place++] = items[i];
    }
    kept += places.total;
  }
  __syncthreads();
  return kept;
}

// One block per pair. Picking the best two costs more than the product, so the columns are not
// followed along with the rows: the few that matter are searched afterwards.
__global__ void __launch_bounds__(kMatchThreads)
    match_pairs(const PairJob* jobs, MatchBuffers buffers) {
  const PairJob job = jobs[blockIdx.x];
  Match* list = buffers.candidates + job.room;
  uint32_t length = job.a.count;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) length = winnow(job, pass == 1, list, length);

  __shared__ uint32_t first;
  if (threadIdx.x == 0) {
    first = buffers.packed != nullptr ? atomicAdd(buffers.packed_count, length) : 0;
    buffers.runs[blockIdx.x] = {first, length};
  }
  __syncthreads();
  if (buffers.packed == nullptr) return;
  for (uint32_t i = threadIdx.x; i < length; i += kMatchThreads)
    buffers.packed[first + i] = list[i];
}

class CudaMatcher final : public Matcher {
 public:
  CudaMatcher(std::span<const Features> features, int card, size_t max_bytes)
      : features_(features),
        index_(card),
        card_(max_bytes, kFullCardAdvice),
        on_card_(features.size()) {
    size_t total = 0;
    size_t largest = 0;
    for (const Features& picture : features) {
      total += picture.descriptors.size();
      largest = std::max(largest, picture.descriptors.size());
    }
    const size_t share = card_.memory.limit() / 8;
    shelf_size_ = std::max(std::min(total, 6 * share / sizeof(Descriptor)), 2 * largest);
    most_candidates_ = std::max(std::min(kMostCandidates, share / (2 * sizeof(Match))), largest);
    shelf_ = card_.memory.allocate<Descriptor>(shelf_size_);
  }

  std::vector<PairMatches> match(std::span<const Pair> pairs, const Tick& tick) override {
    std::vector<PairMatches> all;
    all.reserve(pairs.size());
    std::vector<Match> packed;
    for (Launch now = start(pairs, kMostFeatures, true); !now.runs.empty();) {
      size_t total = 0;
      for (const MatchRun& run : finish(now)) total += run.count;
      packed.resize(total);
      card_.queue.download(packed.data(), now.buffers.packed, total);
      // The card works on while the host deals these out.
      Launch next = start(pairs.subspan(all.size() + now.runs.size()), kMostFeatures, true);
      for (const MatchRun& run : now.runs) {
        const Match* first = packed.data() + run.first;
        all.push_back({pairs[all.size()], {first, first + run.count}});
      }
      if (tick) tick(static_cast<double>(all.size()) / static_cast<double>(pairs.size()));
      now = std::move(next);
    }
    return all;
  }

  std::vector<uint16_t> count(std::span<const Pair> pairs, size_t prefix,
                              const Tick& tick) override {
    std::vector<uint16_t> counts;
    while (counts.size() < pairs.size()) {
      Launch launch = start(pairs.subspan(counts.size()), prefix, false);
      for (const MatchRun& run : finish(launch)) counts.push_back(run.count);
      if (tick) tick(static_cast<double>(counts.size()) / static_cast<double>(pairs.size()));
    }
    return counts;
  }

 private:
  // Of one launch: a few tenths of a second on a slow card.
  static constexpr size_t kMostCandidates = size_t{1} << 23;

  struct Launch {
    MatchBuffers buffers;
    std::vector<MatchRun> runs;
  };

  [[nodiscard]] size_t missing(uint32_t picture) const {
    return on_card_[picture] != nullptr ? 0 : features_[picture].descriptors.size();
  }

  DescriptorList shelve(uint32_t picture, size_t prefix) {
    const std::vector<Descriptor>& descriptors = features_[picture].descriptors;
    if (missing(picture) > 0) {
      on_card_[picture] = shelf_.get() + shelf_used_;
      card_.queue.upload(on_card_[picture], descriptors.data(), descriptors.size());
      shelf_used_ += descriptors.size();
    }
    return {on_card_[picture], static_cast<uint32_t>(std::min(prefix, descriptors.size()))};
  }

  // Takes as many of the first pairs as there is room for.
  Launch start(std::span<const Pair> pairs, size_t prefix, bool pack) {
    if (pairs.empty()) return {};
    cuda::check(cudaSetDevice(index_), "choosing the card");
    std::vector<PairJob> jobs;
    uint32_t candidates = 0;
    for (const Pair pair : pairs) {
      if (candidates + coarsest(features_[pair.a], prefix).size() > most_candidates_) break;
      if (shelf_used_ + missing(pair.a) + missing(pair.b) > shelf_size_) {
        if (!jobs.empty()) break;
        std::ranges::fill(on_card_, nullptr);
        shelf_used_ = 0;
      }
      jobs.push_back({shelve(pair.a, prefix), shelve(pair.b, prefix), candidates});
      candidates += jobs.back().a.count;
    }

    cuda::Workspace& workspace = card_.workspace;
    auto* on_card = workspace.get<PairJob>("jobs", jobs.size());
    const MatchBuffers buffers{workspace.get<Match>("candidates", most_candidates_),
                               pack ? workspace.get<Match>("packed", most_candidates_) : nullptr,
                               workspace.get<uint32_t>("packed count", 1),
                               workspace.get<MatchRun>("runs", jobs.size())};
    card_.queue.upload(on_card, jobs.data(), jobs.size());
    card_.queue.zero(buffers.packed_count, sizeof(uint32_t));
    card_.queue.launch(match_pairs, {static_cast<uint32_t>(jobs.size()), kMatchThreads}, on_card,
                       buffers);
    return {buffers, std::vector<MatchRun>(jobs.size())};
  }

  const std::vector<MatchRun>& finish(Launch& launch) {
    card_.queue.download(launch.runs.data(), launch.buffers.runs, launch.runs.size());
    return launch.runs;
  }

  std::span<const Features> features_;
  int index_;
  cuda::Card card_;
  size_t most_candidates_ = 0;
  // Pictures are put on the shelf when first needed. When it is full, it is cleared.
  cuda::Buffer<Descriptor> shelf_;
  size_t shelf_size_ = 0;
  size_t shelf_used_ = 0;
  std::vector<Descriptor*> on_card_;
};

}  // namespace

std::unique_ptr<Matcher> make_cuda_matcher(std::span<const Features> features, int card,
                                           size_t max_bytes) {
  cuda::check(cudaSetDevice(card), "choosing the card");
  return std::make_unique<CudaMatcher>(features, card, max_bytes);
}

}  // namespace splat::sfm
