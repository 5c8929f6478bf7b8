#include "viewer/large_models.h"

#include <fmt/format.h>

#include "base/errors.h"
#include "run/staging.h"
#include "train/engines.h"

namespace splat::viewer {

size_t splat_budget(const Engine& engine, int sh_degree) {
  // The engine takes them all anew at each change of level, and no frame is drawn meanwhile.
  constexpr size_t kMostOnCpu = 2'000'000;
  constexpr size_t kMostOnGpu = 5'000'000;
  constexpr size_t kFewest = 100;
  // The other half of the memory is for the frames.
  const size_t budget =
      lesser(engine.splat_limit(sh_degree) / 2, is_gpu(engine.kind()) ? kMostOnGpu : kMostOnCpu);
  if (budget < kFewest) throw Error("there is too little memory to show it; raise --max-memory");
  return budget;
}

std::unique_ptr<SogLevels> levels_to_stream(const fs::path& model, const SettingSources& sources) {
  std::unique_ptr<SogLevels> levels = open_sog_levels(model);
  if (!levels || is_there(edits_file_of(model))) return nullptr;
  const size_t budget = splat_budget(
      *viewing_engine(Splats(), load_settings(sources, Purpose::render)), kMaxShDegree);
  if (levels->finest_count() <= budget) return nullptr;
  if (levels->coarsest_count() <= budget) return levels;
  throw file_error(model,
                   "its coarsest level has {} splats, and there is memory for {}; raise "
                   "--max-memory",
                   levels->coarsest_count(), budget);
}

Subject coarsest_subject(const fs::path& model, const SogLevels& levels,
                         const SettingSources& sources, Observer& observer) {
  ModelFile file = levels.notes();
  file.splats = joined(levels.read_coarsest());
  return subject_of(model, opened_model(model, std::move(file)), sources, Purpose::render,
                    observer);
}

std::unique_ptr<LevelSource> levels_of_edited(Editor&& editor, size_t budget, Scene& scene,
                                              Observer& observer) {
  if (!editor.replay_failure().empty()) observer.warn(editor.replay_failure());
  Handover model = std::move(editor).into_trimmed();
  if (model.splats.size() == 0) throw Error("the saved edits leave no splats");
  const World& world = model.site.world;
  if (world.source != World::Source::none) scene.world = world;
  if (world.source == World::Source::edits) scene.notes.page.home.up = world.up;
  scene.world.metres_per_unit = world.metres_per_unit;
  return std::make_unique<ModelLevels>(std::move(model.splats), budget / 4);
}

std::string levels_note(size_t count, size_t budget, bool is_streamed) {
  return fmt::format(
      "The model's {} splats {}, so up to {} are shown at a time, with more detail near the "
      "camera. Editing and Download need the whole model, and are off; use splat convert.",
      count, is_streamed ? "are streamed from disk" : "are more than the device holds", budget);
}

}  // namespace splat::viewer
