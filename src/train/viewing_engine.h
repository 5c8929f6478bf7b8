#pragma once

#include "train/settings.h"

namespace splat {

// An engine at full precision that holds the splats.
inline std::unique_ptr<Engine> viewing_engine(const Splats& splats, const Settings& settings) {
  EngineRequest request = engine_request(settings);
  request.backend = at_full_precision(request.backend, request.kind);
  std::unique_ptr<Engine> engine = make_engine(request);
  engine->set_splats(splats);
  return engine;
}

}  // namespace splat
