#include "sfm/import/colmap/solver.h"

#include <algorithm>

#include "base/errors.h"
#include "sfm/import/colmap/colmap.h"
#include "sfm/import/kept_folder.h"

namespace splat::capture {
namespace {

template <class Predicate>
Pairs pairs_where(size_t count, const Predicate& is_wanted) {
  Pairs pairs;
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = a + 1; b < count; ++b) {
      if (is_wanted(a, b)) pairs.emplace_back(a, b);
    }
  }
  return pairs;
}

// Neighbours in time, and all pairs of a sample, which closes loops.
bool is_likely(size_t a, size_t b, size_t count) {
  constexpr size_t kAllPairsUpTo = 24;
  constexpr size_t kLargestSample = 60;
  const size_t gap = b - a;
  const size_t stride = std::max<size_t>(4, divide_up(count, kLargestSample));
  return count <= kAllPairsUpTo || gap <= 4 || gap == 6 || gap == 9 || gap == 14 ||
         (a % stride == 0 && b % stride == 0);
}

// Each picture that was left out against all others, thinned evenly if those are too many.
Pairs further_pairs(const sfm::Reconstruction& model) {
  constexpr size_t kMostPerPicture = 50;
  const size_t count = model.pictures.size();
  const Pairs all = pairs_where(count, [&](size_t a, size_t b) {
    return !(model.pictures[a] && model.pictures[b]) && !is_likely(a, b, count);
  });
  const size_t wanted = std::min(all.size(), kMostPerPicture * count);
  Pairs pairs(wanted);
  for (size_t i = 0; i < wanted; ++i) pairs[i] = all[i * all.size() / wanted];
  return pairs;
}

}  // namespace

sfm::Reconstruction solve_with_colmap(const Pictures& pictures, const fs::path& folder,
                                      uint64_t seed, Progress& progress) {
  const size_t count = pictures.all.size();
  Colmap colmap(folder, pictures, progress);
  const auto attempt = [&](int number, const Pairs& pairs) {
    colmap.match(pairs);
    progress.finish("matching", fmt::format("Matched {} pairs", pairs.size()));
    sfm::Reconstruction model = colmap.place(number, seed);
    progress.finish("placing", fmt::format("Placed {} of {}", count - model.lost.size(), count));
    return model;
  };
  try {
    colmap.find_features();
    progress.finish("features", "Found features");
    sfm::Reconstruction first =
        attempt(1, pairs_where(count, [&](size_t a, size_t b) { return is_likely(a, b, count); }));
    const Pairs further = further_pairs(first);
    if (20 * first.lost.size() <= count || further.empty()) return first;
    sfm::Reconstruction second = attempt(2, further);
    return second.lost.size() < first.lost.size() ? second : first;
  } catch (const ProgramFailed& failure) {
    colmap.forget();
    throw work_error("{}\nIts whole output is in {}", failure.what(), (folder / kLogFile).string());
  }
}

}  // namespace splat::capture
