#include "run/scoring.h"

#include "base/errors.h"
#include "base/files.h"
#include "base/ranges.h"
#include "config/effect.h"
#include "formats/images/image_io.h"
#include "run/lpips_files.h"
#include "run/pictures.h"
#include "run/view_names.h"
#include "train/scoring/alignment.h"

namespace splat {

Scorer::Scorer(v1::EvalJob job, JobInputs inputs, Observer& observer)
    : job_(std::move(job)), inputs_(std::move(inputs)), observer_(observer) {
  require_effect(job_.lpips_weights.empty() || job_.lpips, "--lpips-weights", "without --lpips");
  if (wants_still({.output = job_.output})) {
    throw UsageError("-o must be a folder, which gets a picture for each view");
  }
}

void Scorer::prepare(std::span<const View> views) {
  if (!job_.lpips) return;
  for (const auto& view : views) {
    if (lesser(view.camera.width, view.camera.height) >= Lpips::kShortestSide) continue;
    throw usage_error("--lpips needs views of at least {0}x{0} pixels, and '{1}' is {2}x{3}",
                      Lpips::kShortestSide, view.name, view.camera.width, view.camera.height);
  }
  if (!lpips_) lpips_ = open_lpips(job_.lpips_weights, observer_);
}

std::vector<fs::path> Scorer::pictures_of(std::span<const View> views,
                                          const fs::path& folder) const {
  if (job_.output.empty()) return {};
  std::vector<View> named(views.begin(), views.end());
  name_as_files(named);
  std::vector<fs::path> files =
      mapped(named, [&](const View& view) { return job_.output / folder / (view.name + ".png"); });
  protect_inputs(inputs_, files);
  return files;
}

Scores Scorer::score_from(Engine& engine, std::span<const View> views, Vec3f background,
                          const Response& response, std::span<const fs::path> pictures) const {
  const auto check = [&](size_t /*view*/) { observer_.check(); };
  if (!pictures.empty()) make_folder(pictures.front().parent_path());
  const auto write = [&](size_t i, const Image& render) {
    if (pictures.empty()) return;
    write_render(pictures[i], side_by_side(*views[i].pixels().photo, render, background));
  };
  Scores scores = evaluate(engine, views, background, response, check, write);
  if (!lpips_) return scores;
  const auto count = static_cast<double>(views.size());
  double sum = 0;
  for (size_t i = 0; i < views.size(); ++i) {
    observer_.show(static_cast<double>(i) / count,
                   fmt::format("LPIPS of view {} of {}", i + 1, views.size()));
    const double lpips = evaluate_lpips(engine, views[i], background, *lpips_, [&] { check(i); });
    scores.views[i].lpips = lpips;
    sum += lpips;
  }
  scores.lpips = sum / count;
  scores.worst = std::ranges::min(scores.views, {}, &ViewScore::psnr);
  return scores;
}

Scores Scorer::score(Engine& engine, int sh_degree, std::span<const View> views, Vec3f background,
                     const Response& response) {
  const std::vector<fs::path> pictures = pictures_of(views, "");
  const std::vector<fs::path> aligned_pictures =
      job_.align ? pictures_of(views, "aligned") : std::vector<fs::path>();
  prepare(views);
  Scores scores = score_from(engine, views, background, response, pictures);
  if (!job_.align) return scores;
  const std::vector<View> aligned =
      aligned_views(engine, sh_degree, views, background, response, [&](double fraction) {
        observer_.check();
        observer_.show(fraction, "aligning the poses");
      });
  scores.aligned = std::make_shared<const Scores>(
      score_from(engine, aligned, background, response, aligned_pictures));
  return scores;
}

}  // namespace splat
