// Trains the coarse model, cuts it into blocks, and writes the plan.
#include <fmt/ranges.h>

#include "base/errors.h"
#include "base/files.h"
#include "blocks/cluster.h"
#include "blocks/jobs.h"
#include "blocks/map.h"
#include "blocks/partition.h"
#include "blocks/planned.h"
#include "config/effect.h"
#include "config/setting_table.h"
#include "data/file_finder.h"
#include "run/allowed.h"
#include "run/json.h"
#include "train/cpu_plan.h"
#include "train/schedule.h"

namespace splat::blocks {
namespace {

constexpr uint64_t kMostInSky = 1'000'000;  // The room that a model file keeps for the dome.

// With its neighbours' photos, a block's then fit on a small card if they have 2 megapixels.
size_t usual_count(size_t views) {
  constexpr size_t kViewsPerBlock = 300;
  return clamped<size_t>((views + kViewsPerBlock / 2) / kViewsPerBlock, 2, kMaxBlocks);
}

// What is on `auto` is that of a scene with a block's share of the photos.
Settings for_each_block(const Settings& asked, std::span<const View> views, size_t count,
                        EngineKind engine) {
  std::vector<View> share;
  for (size_t i = 0; i < views.size(); i += count) share.push_back(views[i]);
  const Settings settings = plan(asked, share, engine);
  if (settings.max_splats == 0) throw UsageError("blocks need a budget; give --max-splats");
  if (static_cast<uint64_t>(settings.max_splats) * count > kMaxModelSplats - kMostInSky) {
    throw usage_error(
        "{} blocks of {} splats would not fit in a model file, which takes {} of them; "
        "--max-splats is for each block",
        count, settings.max_splats, kMaxModelSplats - kMostInSky);
  }
  return settings;
}

// What `train` is given is for the whole scene.
Settings divided(Settings settings, int64_t count) {
  settings.max_splats = lesser<int64_t>(settings.max_splats, kMaxModelSplats - kMostInSky) / count;
  settings.steps = divide_up(settings.steps, count);
  settings.seconds /= static_cast<double>(count);
  settings.density.usual_splats = divide_up(settings.density.usual_splats, count);
  settings.pace.clear();
  return settings;
}

int coarse_factor_for(std::span<const View> views) {
  constexpr size_t kFewestPixels = 60'000;
  int factor = 4;
  const auto is_too_small = [&](const View& view) {
    return lesser(view.camera.width, view.camera.height) < factor * kTileSize;
  };
  while (factor > 1 && (most_pixels(views) < kFewestPixels * factor * factor ||
                        std::ranges::any_of(views, is_too_small)))
    factor /= 2;
  return factor;
}

// It has no view-dependent colour, which could pass for a photo's exposure.
Settings coarse_settings(Settings settings, size_t count, int factor) {
  const auto blocks = static_cast<int64_t>(count);
  const int64_t fewer = greater(factor * factor, 8);
  settings.sh_degree = 0;
  settings.checkpoint = false;
  settings.checkpoint_seconds = 0;
  settings.pace.clear();
  settings.schedule.coarse_factor = 1;
  if (settings.steps > 0) settings.steps = divide_up<int64_t>(blocks * settings.steps, 4);
  settings.seconds *= static_cast<double>(blocks) / static_cast<double>(fewer);
  settings.max_splats = divide_up(blocks * settings.max_splats, fewer);
  if (settings.density.usual_splats > 0) settings.density.usual_splats = settings.max_splats;
  return settings;
}

void require_room(const fs::path& run, const Settings& settings, size_t count) {
  // The blocks, and the model that they are merged into.
  const double floats = 14 + 3 * sh_count(settings.sh_degree);
  const double bytes =
      2 * floats * sizeof(float) * static_cast<double>(settings.max_splats * count);
  std::error_code unknown;
  const fs::space_info space = fs::space(run, unknown);
  if (unknown || space.capacity == 0 || static_cast<double>(space.available) >= bytes) return;
  throw file_error(
      run,
      "the disk has {:.1f} MB free, but the blocks and their merged model take {:.1f} MB; "
      "make space, choose another -o or lower --max-splats",
      static_cast<double>(space.available) / 1e6, bytes / 1e6);
}

void write_plan(Run& run, const Plan& plan, const Splats& coarse, std::span<const Camera> cameras,
                const Settings& settings) {
  const fs::path folder = run.folder() / kBlocksFolder;
  Scratch partial([&] {
    make_folder(partial_of(folder));
    return partial_of(folder);
  });
  write_model(partial.path() / kCoarseFile, coarse,
              notes_of(settings, run.dataset().origin, plan.fits.sky));
  write_file(partial.path() / kMapFile, map_of(plan, coarse, cameras));
  write_file(partial.path() / kSlurmFile,
             slurm_script(plan.blocks.size(), is_gpu(run.device().kind)));
  write_file(partial.path() / kPlanFile, to_json(plan));
  run.record(settings);
  if (const int code = partial.keep_as(folder))
    throw file_error(folder, "cannot write: {}", std::generic_category().message(code));
  sync_path(run.folder());
}

// The run's photos are decoded on demand. `asked` is for each block.
Report make_plan(Run& run, const Settings& asked, size_t count, Observer& observer) {
  constexpr double kMarginInDepths = 0.1;
  const double began = observer.seconds();
  const auto poll = [&] { observer.check(); };
  Engine& engine = run.engine();
  Dataset small = run.dataset();
  const Settings settings = for_each_block(asked, small.train, count, engine.kind());
  require_room(run.folder(), settings, count);
  if (const auto text = cpu_fallback_note(asked, engine.kind())) observer.notice(*text);
  const splat::Plan each{run.asked(), settings, small.train, engine.kind()};
  observer.note(fmt::format("Planning {} blocks for {} photos with {} ({}). Each has {}.", count,
                            small.train.size(), name_of(engine.kind()), run.device().name,
                            each.summary()));
  for (const std::string& text : each.notes()) observer.notice(text);

  Plan plan{.config = to_toml(settings), .points = hash_of(small.points)};
  const std::vector<std::string> identities = identities_of(small.train);
  const int factor = coarse_factor_for(small.train);
  const std::vector<Checksums> sums = take_in(small.train, factor, poll);
  for (size_t i = 0; i < sums.size(); ++i) {
    const View& view = run.dataset().train[i];
    plan.views.push_back({view.name, identities[i], content_of(view.camera, sums[i])});
  }
  const TrainHooks hooks{
      .progress =
          [&](const LogRow& row) {
            observer.show(row.progress, fmt::format("coarse model  step {}  loss {:.4f}  {} splats",
                                                    row.step, row.loss, row.splats));
          },
      .stop = [&] { return observer.stop(); }};
  const TrainReport report =
      fit(engine, small, coarse_settings(settings, count, factor), hooks, {.will_be_cut = true});
  if (!report.finished) throw Error("interrupted");
  plan.fits = {.sky = report.sky, .refined = report.refined, .stages = report.stages};
  plan.coarse_steps = report.steps;
  const Splats coarse = engine.splats();
  plan.coarse = hash_of(coarse);

  const auto cameras = report.refined.empty() ? mapped(small.train, &View::camera)
                                              : mapped(report.refined, &RefinedView::camera);
  const Coverage coverage =
      coverage_of(engine, coarse, report.sky, cameras, world_of(run.dataset(), coarse), poll);
  plan.margin = kMarginInDepths * coverage.depth;
  plan.blocks = with_views(cut_into(count, coverage), plan.margin, coverage);
  for (Block& block : plan.blocks) {
    for (const size_t view : block.views)
      block.photo_bytes += photo_bytes({&run.dataset().train[view], 1});
  }
  plan.seconds = observer.seconds() - began;
  write_plan(run, plan, coarse, cameras, settings);

  const auto photos = mapped(plan.blocks, [](const Block& block) { return block.views.size(); });
  const fs::path folder = run.folder() / kBlocksFolder;
  return observer.report(
      fmt::format("Planned {} blocks of {} to {} photos in {:.1f} s.\nMap:   {}\nSlurm: {}", count,
                  std::ranges::min(photos), std::ranges::max(photos), plan.seconds,
                  (folder / kMapFile).string(), (folder / kSlurmFile).string()),
      indented({{"folder", run.folder().string()},
                {"blocks", count},
                {"photos", photos},
                {"steps", settings.steps},
                {"max_splats", settings.max_splats},
                {"coarse_splats", coarse.size()},
                {"coarse_steps", report.steps},
                {"coarse_seconds", report.train_seconds},
                {"seconds", plan.seconds}}));
}

}  // namespace

Report run_plan(const v1::PlanJob& job, const SettingSources& sources, Observer& observer) {
  kBlockCount.check(job.count);
  require_given(!job.output.empty(), "--output");
  Run run({.data = job.data, .output = job.output, .exports = job.exports, .sfm = job.sfm}, sources,
          observer);
  require_effect(run.settings().seeding.model.empty(), "--from",
                 ": blocks start from a coarse model of their own");
  run.load({}, Decode::on_demand);
  return make_plan(run, run.settings(),
                   job.count ? *job.count : usual_count(run.dataset().train.size()), observer);
}

bool plan_if_needed(Run& run, Observer& observer) {
  // Where each photo shows much of the scene, every block would need all the photos and all the
  // steps.
  constexpr double kLargestShare = 0.3;
  constexpr int64_t kRoomPerSplat = 2;  // For a block's surroundings and its photos.
  Settings settings = run.settings();
  const Dataset& dataset = run.dataset();
  const int64_t limit = run.splat_limit();
  if (!settings.seeding.model.empty() || dataset.points.empty() || limit == 0) return false;
  const int64_t wanted = settings.max_splats > 0
                             ? settings.max_splats
                             : plan(settings, dataset.train, run.device().kind).max_splats;
  if (wanted <= limit || typical_share(dataset.train, Scenery(dataset.points)) > kLargestShare)
    return false;

  const int64_t total = lesser<int64_t>(wanted, kMaxModelSplats);
  const auto views = dataset.train.size();
  const int64_t count = greater<int64_t>(static_cast<int64_t>(usual_count(views)),
                                         divide_up(kRoomPerSplat * total, limit));
  constexpr int64_t kFewestViewsPerBlock = 4;
  if (count > lesser<int64_t>(kMaxBlocks, static_cast<int64_t>(views) / kFewestViewsPerBlock))
    return false;
  observer.notice(fmt::format(
      "The device holds {} splats, and the budget is {}, so the scene is trained in {} blocks.",
      limit, total, count));
  settings.max_splats = total;
  run.unload_photos();
  observer.note(make_plan(run, divided(settings, count), count, observer).text);
  return true;
}

SettingSources for_resuming(const v1::TrainJob& job, SettingSources sources) {
  const Planned planned(job.output, {});
  const fs::path data = history_of(job.output).data;
  if (!job.data.empty() && !is_same_file(job.data, data))
    throw usage_error("cannot resume: the run's blocks were planned on {}", data.string());
  sources.base = planned.settings();
  const Settings asked = load_settings(sources, Purpose::train);
  const Settings each = divided(asked, std::ssize(planned.plan().blocks));
  for (const char* key : {"max_splats", "steps", "seconds", "density.usual_splats"}) {
    const auto& get = find_setting(key)->field.get;
    if (get(each) != get(planned.settings())) continue;
    std::erase_if(sources.sets, [&](const Assignment& set) { return set.key == key; });
    std::erase_if(sources.flags, [&](const Assignment& flag) { return flag.key == key; });
  }
  StoredJob stored = read_job(job.output);
  for (const std::string& ending : job.exports) {
    if (std::ranges::count(stored.exports, ending) == 0) stored.exports.push_back(ending);
  }
  write_job(job.output, stored);
  return sources;
}

}  // namespace splat::blocks
