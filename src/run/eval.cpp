#include <fmt/format.h>

#include "base/threads.h"
#include "run/allowed.h"
#include "run/jobs.h"
#include "run/json.h"
#include "run/subject.h"
#include "splat/error.h"

namespace splat {

Report run_eval(EvalJob job, const SettingSources& sources, Observer& observer) {
  job.split = one_of("--split", job.split, kSplitNames);
  const Subject subject = open_subject(job.model, sources, Purpose::evaluate, observer);
  if (job.data.empty() && subject.model.history.data.empty()) {
    throw UsageError("DATA is required, unless MODEL is a run");
  }
  auto starting = in_background([&] { return viewing_engine(subject); });
  const SplitViews split = open_split(subject, job.data, job.split);
  const Scores scores = evaluate(*starting.get(), split.views, background_of(subject.settings),
                                 [&](size_t /*view*/) { observer.check(); });
  std::string text;
  OrderedJson views = OrderedJson::array();
  for (const auto& [name, psnr, ssim] : scores.views) {
    text += fmt::format("{:6.2f} dB  {:.4f}  {}\n", psnr, ssim, name);
    views.push_back({{"name", name}, {"psnr", psnr}, {"ssim", ssim}});
  }
  text += fmt::format("PSNR {:.2f} dB and SSIM {:.4f} on {} {} views, over {}.", scores.psnr,
                      scores.ssim, scores.views.size(), split.name,
                      subject.settings.background == Background::white ? "white" : "black");
  return observer.report(
      text,
      indented(
          {{"psnr", scores.psnr}, {"ssim", scores.ssim}, {"split", split.name}, {"views", views}}));
}

}  // namespace splat
