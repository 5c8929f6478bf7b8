#include "bench/gate.h"

#include "base/ranges.h"
#include "run/inputs.h"
#include "splat/error.h"
#include "train/engines.h"
#include "train/trainer.h"

namespace splat::bench {
namespace {

void add_scores(std::vector<NamedFigure>& all, const Scores& scores, const std::string& prefix) {
  all.insert(all.end(), {{prefix + "psnr", scores.psnr},
                         {prefix + "psnr_predicted", scores.psnr_predicted},
                         {prefix + "psnr_corrected", scores.psnr_corrected},
                         {prefix + "psnr_worst", scores.worst.psnr},
                         {prefix + "ssim", scores.ssim}});
  if (scores.lpips) all.push_back({prefix + "lpips", *scores.lpips});
}

}  // namespace

std::vector<NamedFigure> Outcome::figures() const {
  std::vector<NamedFigure> all = scores;
  all.insert(all.end(), {{"splats", static_cast<double>(splats)}, {"train_seconds", seconds}});
  return all;
}

std::vector<PairedFigure> Gate::figures() const {
  std::vector<PairedFigure> all;
  for (const GatePair& pair : pairs) {
    const std::vector<NamedFigure> a = pair.a.figures();
    const std::vector<NamedFigure> b = pair.b.figures();
    all.resize(a.size());
    for (size_t i = 0; i < all.size(); ++i) {
      all[i].name = a[i].name;
      all[i].a.push_back(a[i].value);
      all[i].b.push_back(b.at(i).value);
    }
  }
  return all;
}

void require_held_out(const Dataset& dataset) {
  if (held_out(dataset).empty()) {
    throw UsageError("the gate scores held-out views, and this dataset has none; add --eval");
  }
}

Training training_of(const Dataset& dataset, const Settings& settings, Observer& observer,
                     const Yardstick& yardstick) {
  require_held_out(dataset);
  const std::optional<Splats> given = given_splats(settings, dataset, observer);
  return [&dataset, &observer, settings, given, yardstick](int64_t seed) {
    Settings seeded = settings;
    seeded.seed = seed;
    const Trained trained = train(dataset, seeded, given ? &*given : nullptr,
                                  {.progress = [&](const LogRow& /*row*/) { observer.check(); }});
    Scores scores = trained.scores.value();
    if (yardstick.scorer != nullptr) {
      scores = yardstick.scorer->score(*viewing_engine(trained.splats, seeded),
                                       trained.splats.sh_degree, held_out(dataset),
                                       background_of(seeded), response_of(dataset, trained.report));
    }
    Outcome outcome{.seconds = trained.report.train_seconds, .splats = trained.report.splats};
    add_scores(outcome.scores, scores, "");
    if (scores.aligned) add_scores(outcome.scores, *scores.aligned, "aligned_");
    outcome.psnr = find_by(outcome.scores, yardstick.judged, &NamedFigure::name)->value;
    return outcome;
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
    const Verdict verdict = gate.bound.verdict();
    const bool may_be_better = verdict == Verdict::passed && gate.bound.mean > kGateMarginDb;
    if (verdict != Verdict::undecided && !may_be_better) break;
  }
  return gate;
}

}  // namespace splat::bench
