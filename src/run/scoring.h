// Every score of a model, with those that cost time and must be asked for.
#pragma once

#include <optional>
#include <span>

#include "base/fs.h"
#include "config/settings.h"
#include "run/observer.h"
#include "run/overwriting.h"
#include "train/evaluate.h"
#include "train/scoring/lpips.h"

namespace splat {

class Scorer {
 public:
  // Takes the job's `align`, `lpips`, `lpips_weights` and `output`, which is never to replace one
  // of the `inputs`.
  Scorer(v1::EvalJob job, JobInputs inputs, Observer& observer);

  // The engine is a viewing_engine() of a model with `sh_degree`. The first call that needs LPIPS's
  // weights reads them.
  Scores score(Engine& engine, int sh_degree, std::span<const View> views, Vec3f background,
               const Response& response);
  // For a caller that would learn of a fault before other long work.
  void prepare(std::span<const View> views);

 private:
  [[nodiscard]] std::vector<fs::path> pictures_of(std::span<const View> views,
                                                  const fs::path& folder) const;
  [[nodiscard]] Scores score_from(Engine& engine, std::span<const View> views, Vec3f background,
                                  const Response& response,
                                  std::span<const fs::path> pictures) const;

  v1::EvalJob job_;
  JobInputs inputs_;
  Observer& observer_;
  std::optional<Lpips> lpips_;
};

}  // namespace splat
