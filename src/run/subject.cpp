#include "run/subject.h"

#include <algorithm>

#include "base/errors.h"
#include "config/effect.h"
#include "run/allowed.h"
#include "train/engines.h"

namespace splat {
namespace {

void warn_of_trained_views(const Subject& subject, bool none_held_out, bool made_split) {
  const History& history = subject.model.history;
  if (none_held_out) {
    subject.observer.warn(
        "the model was trained on every photo, so these are training views; --eval holds some out");
  } else if (made_split && !(history.record && history.record->is_complete)) {
    subject.observer.warn(subject.path.string() + kUnknownPhotos);
  }
}

}  // namespace

void refuse_data_settings(const SettingSources& sources, std::string_view except) {
  require_effects(sources, [&](const Assignment& typed) {
    return typed.key.starts_with("data.") && typed.key != except ? "without --data" : "";
  });
}

Subject open_subject(const fs::path& model, const SettingSources& sources, Purpose purpose,
                     Observer& observer) {
  require_given(!model.empty(), "MODEL");
  load_settings(sources, purpose);  // A mistake in them is reported before a large model is read.
  return subject_of(model, open_model(model), sources, purpose, observer);
}

Subject subject_of(const fs::path& model, OpenedModel opened, const SettingSources& sources,
                   Purpose purpose, Observer& observer) {
  observer.warn_all(opened.warnings);
  SettingSources with_runs = sources;
  with_runs.base = opened.settings;
  return {model, std::move(opened), load_settings(with_runs, purpose), sources, purpose, observer};
}

std::unique_ptr<Engine> viewing_engine(const Subject& subject) {
  return viewing_engine(subject.model.state.splats, subject.settings);
}

SplitViews open_split(const Subject& subject, const fs::path& data, std::string name) {
  Observer& observer = subject.observer;
  const bool scoring = subject.purpose == Purpose::evaluate;
  Settings settings = subject.settings;
  // This changes nothing in a dataset that has held-out views of its own.
  if (name != "train" && (scoring || !name.empty()) && settings.data.withhold == 0) {
    settings.data.eval = true;
  }
  const auto open = [&](Decode photos) {
    return open_dataset_for(subject.model, data, settings, scoring ? photos : Decode::nothing);
  };
  const History& history = subject.model.history;
  Dataset dataset = open(name == "train" ? Decode::training : Decode::held_out);
  const bool made_split = dataset.made_split && settings.data.withhold == 0;
  const bool none_held_out = held_out(dataset).empty();
  const auto lacks_photo = [](const View& view) { return !view.has_pixels(); };
  if (scoring && none_held_out && name.empty() && std::ranges::any_of(dataset.train, lacks_photo)) {
    settings.data.eval = false;
    dataset = open(Decode::training);
  }
  observer.warn_all(dataset.warnings);
  check_effects(subject.sources, dataset);
  if (none_held_out && !name.empty() && name != "train") {
    throw usage_error(
        "the model was trained on every photo, so there are no {} views; give --split train, or "
        "train with --eval",
        name);
  }
  if (scoring && name != "train") warn_of_trained_views(subject, none_held_out, made_split);

  if (name.empty()) name = none_held_out ? "train" : dataset.test.empty() ? "val" : "test";
  const bool is_val = name == "val" && !(made_split && dataset.val.empty());
  const std::vector<View>& views = name == "train" ? dataset.train
                                   : is_val        ? dataset.val
                                                   : dataset.test;
  if (views.empty()) {
    throw usage_error("{} has no {} views: it has {} train, {} val and {} test",
                      (data.empty() ? history.data : data).string(), name, dataset.train.size(),
                      dataset.val.size(), dataset.test.size());
  }
  return {name, views, scoring ? response_of(dataset, history) : Response()};
}

}  // namespace splat
