#include "cli/viewing.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "splat/error.h"
#include "train/run_frame.h"
#include "train/viewing_engine.h"

namespace splat::cli {

Parameter model_parameter() {
  return {.name = "MODEL", .help = "A splat file, a checkpoint or a run folder.", .required = true};
}

Parameter split_parameter() {
  return {.name = "--split",
          .help = "The dataset's views to use. The default is the held-out ones.",
          .choices = {"val", "test", "train"}};
}

Vec3d axis_named(std::string_view name) {
  const double sign = name.starts_with('-') ? -1 : 1;
  return {name.back() == 'x' ? sign : 0, name.back() == 'y' ? sign : 0,
          name.back() == 'z' ? sign : 0};
}

void refuse_data_settings(const SettingSources& sources, std::string_view except) {
  for (const Assignment& typed : sources.typed()) {
    if (!typed.key.starts_with("data.") || typed.key == except) continue;
    throw UsageError(
        fmt::format("{}: {} would have no effect without --data", typed.origin, typed.key));
  }
}

Subject open_subject(const Arguments& arguments, Purpose purpose) {
  SettingSources sources = arguments.sources;
  load_settings(sources, purpose);  // A mistake in them is reported before a large model is read.
  OpenedModel model = open_model(arguments.text("MODEL"));
  warn_all(model.warnings);
  sources.base = model.settings;
  return {std::move(model), load_settings(sources, purpose)};
}

std::unique_ptr<Engine> viewing_engine(const Subject& subject) {
  return splat::viewing_engine(subject.model.state.splats, subject.settings);
}

SplitViews open_split(const std::filesystem::path& data, const Arguments& arguments,
                      const Subject& subject, Purpose purpose) {
  const bool scoring = purpose == Purpose::evaluate;
  std::string name = arguments.text("--split");
  Settings settings = subject.settings;
  // This changes nothing in a dataset that has held-out views of its own.
  if (name != "train" && (scoring || !name.empty()) && settings.data.withhold == 0) {
    settings.data.eval = true;
  }
  const Decode photos = name == "train" ? Decode::training : Decode::held_out;
  const Dataset dataset =
      open_dataset_for(arguments.text("MODEL"), data, settings, scoring ? photos : Decode::nothing);
  warn_all(dataset.warnings);
  check_effects(arguments.sources, dataset);
  const bool has_own = !dataset.made_split || settings.data.withhold > 0;
  const std::optional<Settings>& run = subject.model.settings;
  if (scoring && !has_own && name != "train" && run && !run->data.eval) {
    warn("the run was trained without --eval, so it has seen the photos that are scored");
  }

  if (name.empty() && held_out(dataset).empty()) name = "train";
  if (name.empty()) name = dataset.test.empty() ? "val" : "test";
  const std::vector<View>& views = name == "train"            ? dataset.train
                                   : name == "val" && has_own ? dataset.val
                                                              : dataset.test;
  if (views.empty()) {
    throw UsageError(fmt::format("{} has no {} views: it has {} train, {} val and {} test",
                                 data.string(), name, dataset.train.size(), dataset.val.size(),
                                 dataset.test.size()));
  }
  return {name, views};
}

}  // namespace splat::cli
