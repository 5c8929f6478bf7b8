#include "bench/gate.h"

#include "run/inputs.h"
#include "splat/error.h"
#include "train/trainer.h"

namespace splat::bench {

Training training_of(const Dataset& dataset, const Settings& settings, Observer& observer) {
  if (held_out(dataset).empty()) {
    throw UsageError("the gate scores held-out views, and this dataset has none; add --eval");
  }
  const std::optional<Splats> given = given_splats(settings, dataset, observer);
  return [&dataset, &observer, settings, given](int64_t seed) {
    Settings seeded = settings;
    seeded.seed = seed;
    const Trained trained = train(dataset, seeded, given ? &*given : nullptr,
                                  {.progress = [&](const LogRow& /*row*/) { observer.check(); }});
    return Outcome{trained.scores.value().psnr, trained.report.train_seconds,
                   trained.report.splats};
  };
}

Gate run_gate(const Training& a, const Training& b, int64_t first_seed, const PairHook& on_pair) {
  Gate gate;
  std::vector<double> differences;
  for (int64_t seed = first_seed; gate.pairs.size() < kMostRepeats; ++seed) {
    const GatePair& pair = gate.pairs.emplace_back(GatePair{seed, a(seed), b(seed)});
    on_pair(pair);
    differences.push_back(pair.b.psnr - pair.a.psnr);
    if (differences.size() < kFewestRepeats) continue;
    gate.bound = quality_bound(differences);
    if (gate.bound.verdict() != Verdict::undecided) break;
  }
  return gate;
}

}  // namespace splat::bench
