// How `train` turns to blocks by itself, and carries on with them.
#include <numeric>

#include "base/errors.h"
#include "base/files.h"
#include "base/threads.h"
#include "blocks/crew.h"
#include "blocks/jobs.h"
#include "blocks/planning.h"
#include "blocks/sizing.h"
#include "config/effect.h"
#include "config/setting_table.h"
#include "data/file_finder.h"
#include "train/schedule.h"

namespace splat::blocks {
namespace {

// Empty if they would help.
std::string_view why_no_blocks(const Run& run, const v1::TrainJob& job, size_t count) {
  constexpr double kLargestShare = 0.3;
  const Dataset& dataset = run.dataset();
  if (job.view) return "--view shows one model";
  if (job.stop_at) return "--stop-at counts the steps of one model";
  if (!run.settings().seeding.model.empty()) return "they cannot start from --from";
  if (dataset.points.empty()) return "the dataset has no points to show how wide the scene is";
  // Every block would then need all the photos and all the steps.
  if (count < 2 || typical_share(dataset.train, Scenery(dataset.points)) > kLargestShare)
    return "each photo shows much of the scene";
  return {};
}

// Takes out the first command's totals, which the plan has divided.
void forget_totals(SettingSources& sources, const Planned& planned) {
  SettingSources whole = sources;
  whole.base = planned.settings();
  const Settings each = divided(load_settings(whole, Purpose::train), planned.plan().blocks.size());
  for (const std::string_view key : {"max_splats", "steps", "seconds", "density.usual_splats"}) {
    const auto& get = find_setting(key)->field.get;
    // The budget may have been lowered since.
    const bool is_lowered = key == "max_splats" && each.max_splats > planned.settings().max_splats;
    if (get(each) != get(planned.settings()) && !is_lowered) continue;
    std::erase_if(sources.sets, [&](const Assignment& set) { return set.key == key; });
    std::erase_if(sources.flags, [&](const Assignment& flag) { return flag.key == key; });
  }
}

void follow_dataset(const Planned& planned, const fs::path& data) {
  History history = history_of(planned.run());
  if (!history.record || is_same_file(data, history.data)) return;
  history.data = history.record->data = fs::absolute(data);
  history.record->data_from_run = fs::proximate(data, planned.run());
  // This throws if they are other photos.
  static_cast<void>(planned.dataset(planned.settings(), planned.all_views(), history));
  write_file(planned.run() / kPhotosFile, to_json(*history.record));
}

}  // namespace

bool plan_if_needed(Run& run, const v1::TrainJob& job, Observer& observer) {
  constexpr int64_t kRoomPerSplat = 2;  // For a block's surroundings and its photos.
  constexpr size_t kFewestViewsPerBlock = 8;
  Settings settings = run.settings();
  const size_t views = run.dataset().train.size();
  const int64_t limit = run.splat_limit();
  if (settings.max_splats == 0)
    settings.max_splats = plan(settings, run.dataset().train, run.device().kind).max_splats;
  if (settings.max_splats <= limit || limit == 0) return false;

  const size_t needed = divide_up(kRoomPerSplat * settings.max_splats, limit);
  const size_t count = std::min(
      {greater(usual_count(views), needed), views / kFewestViewsPerBlock, size_t{kMaxBlocks}});
  if (const std::string_view why = why_no_blocks(run, job, count); !why.empty()) {
    observer.note(fmt::format("The scene is not cut into blocks: {}.", why));
    return false;
  }
  observer.notice(fmt::format(
      "The device holds {} splats, and the budget is {}, so the scene is trained in {} blocks.",
      limit, settings.max_splats, count));
  settings.max_splats = lesser(settings.max_splats, limit * static_cast<int64_t>(count));
  run.unload_photos();
  observer.note(
      make_plan(run, divided(settings, count), count, /*is_automatic=*/true, observer).text);
  return true;
}

Report train_and_merge(const v1::TrainJob& job, SettingSources sources, Observer& observer) {
  constexpr std::string_view kWhy = ": the run is in blocks";
  require_effect(!job.view, "--view", kWhy);
  require_effect(!job.stop_at, "--stop-at", kWhy);
  require_effect(
      job.sfm.empty() || was_posed_by(*solver_named(job.sfm), job.data, history_of(job.output)),
      "--sfm", ": the run keeps its poses");
  if (const Planned stored(job.output, {}); stored.plan().is_automatic)
    forget_totals(sources, stored);
  const Planned planned(job.output, sources);
  follow_dataset(planned, job.data);
  StoredJob stored = read_job(job.output);
  stored.add_exports(job.exports);
  write_job(job.output, stored);

  Share share{std::vector<size_t>(planned.plan().blocks.size())};
  std::iota(share.blocks.begin(), share.blocks.end(), 0);
  with_threads(resolve_threads(planned.settings().threads),
               [&] { train_share(planned, share, observer); });
  Report report = run_merge(job.output, sources, observer);
  if (!planned.plan().is_automatic || planned.settings().checkpoint) return report;
  for (const size_t block : share.blocks) {
    std::error_code ignored;
    fs::remove_all(planned.folder_of(block), ignored);
  }
  return report;
}

}  // namespace splat::blocks
