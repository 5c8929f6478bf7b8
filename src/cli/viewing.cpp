#include "cli/viewing.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "splat/error.h"

namespace splat::cli {

Parameter model_parameter() {
  return {.name = "MODEL", .help = "A splat file, a checkpoint or a run folder.", .required = true};
}

Parameter split_parameter() {
  return {.name = "--split",
          .help = "The dataset's views to use. The default is the held-out ones.",
          .choices = {"val", "test", "train"}};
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
  EngineRequest request = engine_request(subject.settings);
  request.backend = at_full_precision(request.backend, request.kind);
  std::unique_ptr<Engine> engine = make_engine(request);
  engine->set_splats(subject.model.state.splats);
  return engine;
}

SplitViews open_split(const std::filesystem::path& data, const Arguments& arguments,
                      const Subject& subject, Purpose purpose) {
  const bool scoring = purpose == Purpose::evaluate;
  std::string name = arguments.text("--split");
  Settings settings = subject.settings;
  settings.data.eval = false;
  const bool has_own = !held_out(open_dataset(data, settings, Decode::nothing)).empty();
  settings.data.eval = subject.settings.data.eval;
  if (!has_own && !settings.data.eval && name.empty() && !scoring) name = "train";
  if (!has_own && name != "train") {
    const std::optional<Settings>& run = subject.model.settings;
    if (scoring && run && !run->data.eval) {
      warn("the run was trained without --eval, so it has seen the photos that are scored");
    }
    settings.data.eval = true;
  }

  const Decode photos = name == "train" ? Decode::training : Decode::held_out;
  const Dataset dataset = open_dataset(data, settings, scoring ? photos : Decode::nothing);
  warn_all(dataset.warnings);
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
