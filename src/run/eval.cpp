#include <fmt/format.h>

#include "base/threads.h"
#include "run/allowed.h"
#include "run/jobs.h"
#include "run/json.h"
#include "run/scoring.h"
#include "run/subject.h"
#include "splat/error.h"

namespace splat {
namespace {

OrderedJson with_figures(OrderedJson json, const Figures& figures) {
  json.update({{"psnr", figures.psnr},
               {"ssim", figures.ssim},
               {"psnr_predicted", figures.psnr_predicted},
               {"psnr_corrected", figures.psnr_corrected},
               {"lpips", figures.lpips ? OrderedJson(*figures.lpips) : OrderedJson()}});
  return json;
}

OrderedJson scores_json(const Scores& scores) {
  const auto of = [](const ViewScore& view) { return with_figures({{"name", view.name}}, view); };
  OrderedJson json = with_figures(OrderedJson::object(), scores);
  json["predictor"] = scores.predictor;
  json["worst"] = of(scores.worst);
  for (const ViewScore& view : scores.views) json["views"].push_back(of(view));
  return json;
}

std::string scores_table(const Scores& scores) {
  const auto row = [](const Figures& figures, std::string_view name) {
    return fmt::format("{:6.2f} dB  {:.4f}  {:6.2f} dB  {:6.2f} dB{}  {}\n", figures.psnr,
                       figures.ssim, figures.psnr_predicted, figures.psnr_corrected,
                       figures.lpips ? fmt::format("  {:.4f}", *figures.lpips) : "", name);
  };
  std::string text =
      fmt::format("     PSNR    SSIM  predicted  corrected{}\n", scores.lpips ? "   LPIPS" : "");
  for (const ViewScore& view : scores.views) text += row(view, view.name);
  text += row(scores, "(mean)");
  if (scores.aligned) text += row(*scores.aligned, "(mean, from aligned poses)");
  if (scores.predictor != "none") text += fmt::format("Predicted gains: {}.\n", scores.predictor);
  return text +
         fmt::format("The worst view is {}, at {:.2f} dB.\n", scores.worst.name, scores.worst.psnr);
}

}  // namespace

Report run_eval(EvalJob job, const SettingSources& sources, Observer& observer) {
  job.split = one_of("--split", job.split, kSplitNames);
  Scorer scorer(job, {job.model, job.data, {{"--config", sources.config}}}, observer);
  const Subject subject = open_subject(job.model, sources, Purpose::evaluate, observer);
  if (job.data.empty() && subject.model.history.data.empty()) {
    throw UsageError("DATA is required, unless MODEL is a run");
  }
  auto starting = in_background([&] { return viewing_engine(subject); });
  const SplitViews split = open_split(subject, job.data, job.split);
  const Scores scores = scorer.score(*starting.get(), subject.model.state.splats.sh_degree,
                                     split.views, background_of(subject.settings), split.response);
  std::string text = scores_table(scores);
  if (!job.output.empty())
    text += fmt::format("Each photo is left of its render in {}\n", job.output.string());
  text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on {} {} views, over {}.", scores.psnr,
                      scores.ssim, scores.views.size(), split.name,
                      subject.settings.background == Background::white ? "white" : "black");
  OrderedJson json = scores_json(scores);
  json["split"] = split.name;
  json["aligned"] = scores.aligned ? scores_json(*scores.aligned) : OrderedJson();
  return observer.report(text, indented(json));
}

}  // namespace splat
