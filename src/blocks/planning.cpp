#include "blocks/planning.h"

#include "base/errors.h"
#include "base/files.h"
#include "blocks/cluster.h"
#include "blocks/jobs.h"
#include "blocks/map.h"
#include "blocks/partition.h"
#include "blocks/sizing.h"
#include "blocks/surroundings.h"
#include "config/effect.h"
#include "run/json.h"
#include "train/cpu_plan.h"

namespace splat::blocks {
namespace {

void require_room(const fs::path& run, const Settings& settings, size_t count) {
  // The blocks, and the model that they are merged into.
  const double bytes =
      2 * static_cast<double>(model_bytes(settings.max_splats * count, settings.sh_degree));
  std::error_code unknown;
  const fs::space_info space = fs::space(run, unknown);
  if (unknown || space.capacity == 0 || static_cast<double>(space.available) >= bytes) return;
  throw file_error(
      run,
      "the disk has {:.1f} MB free, but the blocks and their merged model take {:.1f} MB; "
      "make space, choose another -o or lower --max-splats",
      static_cast<double>(space.available) / 1e6, bytes / 1e6);
}

void write_plan(Run& run, Plan& plan, const Splats& coarse, std::span<const Camera> cameras,
                const Settings& settings) {
  const fs::path folder = run.folder() / kBlocksFolder;
  Scratch partial([&] {
    make_folder(partial_of(folder));
    return partial_of(folder);
  });
  write_model(partial.path() / kCoarseFile, coarse,
              notes_of(settings, run.dataset().origin, plan.fits.sky));
  const Splats points = as_splats(run.dataset().points);
  plan.points = hash_of(points);
  write_model(partial.path() / kPointsFile, points);
  write_file(partial.path() / kMapFile, map_of(plan, coarse, cameras));
  write_file(partial.path() / kSlurmFile,
             slurm_script(plan.blocks.size(), is_gpu(run.device().kind)));
  write_file(partial.path() / kPlanFile, to_json(plan));
  run.record(settings);
  if (const int code = partial.keep_as(folder))
    throw file_error(folder, "cannot write: {}", std::generic_category().message(code));
  sync_path(run.folder());
}

// A worker never lowers its budget, so that is done here for all. Where no limit is given, and the
// blocks are to be started by hand, their cards may be larger than this one.
void fit_in_memory(Run& run, const Plan& plan, const Splats& coarse,
                   std::span<const Camera> cameras, Settings& settings, Observer& observer) {
  const View& largest = *std::ranges::max_element(run.dataset().train, {}, &View::pixel_count);
  run.engine().set_views({&largest, 1});
  const size_t limit = run.engine().splat_limit(settings.sh_degree);
  auto budget = static_cast<size_t>(settings.max_splats);
  const Part hungriest{.own = 1, .around = 1, .beyond = coarse.size()};
  if (hungriest.total_at(budget) <= limit) return;
  for (size_t index = 0; index < plan.blocks.size(); ++index) {
    Part part = part_of(plan, index);
    Sight(mapped(plan.blocks[index].views, [&](size_t view) {
      return cameras[view];
    })).surroundings(coarse, part);
    while (budget > 0 && part.total_at(budget) > limit) budget -= divide_up<size_t>(budget, 100);
  }
  if (std::cmp_equal(budget, settings.max_splats)) return;
  if (!plan.is_automatic && settings.max_memory == 0) {
    return observer.warn(fmt::format(
        "this device has room for {} splats a block, so it cannot train these", budget));
  }
  if (budget == 0)
    throw Error("out of memory: what surrounds a block leaves it no room; raise --max-memory");
  observer.notice(fmt::format("Lowering each block's budget from {} to {} to fit in memory.",
                              settings.max_splats, budget));
  settings.max_splats = static_cast<int64_t>(budget);
}

}  // namespace

Report make_plan(Run& run, const Settings& asked, size_t count, bool is_automatic,
                 Observer& observer) {
  const double began = observer.seconds();
  const auto poll = [&] { observer.check(); };
  Engine& engine = run.engine();
  Dataset small = run.dataset();
  if (count > small.train.size())
    throw usage_error("{} photos are too few for {} blocks", small.train.size(), count);
  Settings settings = for_each_block(asked, small.train, count, engine.kind());
  require_room(run.folder(), settings, count);
  if (const auto text = cpu_fallback_note(asked, engine.kind())) observer.notice(*text);
  const splat::Plan each{run.asked(), settings, small.train, engine.kind()};
  observer.note(fmt::format("Planning {} for {} photos with {} ({}). Each has {}.",
                            blocks_text(count), small.train.size(), name_of(engine.kind()),
                            run.device().name, each.summary()));
  for (const std::string& text : each.notes()) observer.notice(text);

  Plan plan{.is_automatic = is_automatic};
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
  plan.margin = margin_for(coverage, settings.max_splats * count);
  plan.blocks = with_views(cut_into(count, coverage), plan.margin, coverage);
  for (Block& block : plan.blocks) {
    for (const size_t view : block.views)
      block.photo_bytes += photo_bytes({&run.dataset().train[view], 1});
  }
  fit_in_memory(run, plan, coarse, cameras, settings, observer);
  plan.config = to_toml(settings);
  plan.seconds = observer.seconds() - began;
  write_plan(run, plan, coarse, cameras, settings);

  const auto photos = mapped(plan.blocks, [](const Block& block) { return block.views.size(); });
  const fs::path folder = run.folder() / kBlocksFolder;
  return observer.report(
      fmt::format("Planned {} of {} to {} photos in {:.1f} s.\nMap:   {}\nSlurm: {}",
                  blocks_text(count), std::ranges::min(photos), std::ranges::max(photos),
                  plan.seconds, (folder / kMapFile).string(), (folder / kSlurmFile).string()),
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

Report run_plan(const v1::PlanJob& job, const SettingSources& sources, Observer& observer) {
  kBlockCount.check(job.count);
  require_given(!job.output.empty(), "--output");
  Run run({.data = job.data, .output = job.output, .exports = job.exports, .sfm = job.sfm}, sources,
          observer);
  require_effect(run.settings().seeding.model.empty(), "--from",
                 ": blocks start from a coarse model of their own");
  run.load({}, Decode::on_demand);
  return make_plan(run, run.settings(),
                   job.count ? *job.count : usual_count(run.dataset().train.size()),
                   /*is_automatic=*/false, observer);
}

}  // namespace splat::blocks
