#include "train/engines.h"

#include "train/stage_fits.h"

namespace splat {

Objective objective_of(const Settings& settings) {
  const Settings::LossTerms& loss = settings.loss;
  Objective objective{.background = background_of(settings),
                      .loss = {static_cast<float>(loss.l1), static_cast<float>(loss.l2),
                               static_cast<float>(loss.ssim), loss.window},
                      .updated = settings.adam.updated,
                      .beta1 = settings.adam.beta1,
                      .beta2 = settings.adam.beta2,
                      .epsilon = settings.adam.epsilon,
                      .lookahead = settings.adam.lookahead,
                      .bands = settings.adam.bands,
                      .opacity_regulariser = static_cast<float>(loss.opacity),
                      .scale_regulariser = static_cast<float>(loss.scale),
                      .free_space_weight = static_cast<float>(loss.free_space),
                      .poses = settings.refine.poses == Switch::on,
                      .distrusts = settings.refine.passers_by};
  for (int i = 0; const ImageStage& stage : image_stages(settings)) {
    objective.stages |= stage.on ? bit(i) : 0;
    ++i;
  }
#define WEIGHT(name, setting, layers) static_cast<float>(settings.setting),
  objective.terms = {{SPLAT_TERMS(WEIGHT)}};
#undef WEIGHT
  for (int term = 0; term < kTermCount; ++term) {
    if (!settings.surface && has(terms_reading(kPlaneLayer), term)) objective.terms.of[term] = 0;
  }
  return objective;
}

EngineRequest engine_request(const Settings& settings) {
  const std::optional<EngineKind> chosen = kind_of(settings.device);
  const EngineKind kind = chosen ? *chosen : best_engine();
  resolve(settings.backend, kind);
  return {kind, settings.backend, settings.max_memory, settings.device_index};
}

std::unique_ptr<Engine> viewing_engine(const Splats& splats, const Settings& settings) {
  EngineRequest request = engine_request(settings);
  request.backend = at_full_precision(request.backend, request.kind);
  std::unique_ptr<Engine> engine = make_engine(request);
  engine->set_splats(splats);
  return engine;
}

}  // namespace splat
