#include "cli/viewing.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.h"
#include "splat/error.h"
#include "train/engines.h"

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
  warn_all(dataset.warnings);
  check_effects(arguments.sources, dataset);
  if (none_held_out && !name.empty() && name != "train") {
    throw UsageError(fmt::format(
        "the model was trained on every photo, so there are no {} views; give --split train, or "
        "train with --eval",
        name));
  }
  if (scoring && name != "train") {
    if (none_held_out) {
      warn(
          "the model was trained on every photo, so these are training views; --eval holds some "
          "out");
    } else if (made_split && !(history.record && history.record->is_complete)) {
      warn(arguments.text("MODEL") + kUnknownPhotos);
    }
  }

  if (name.empty()) name = none_held_out ? "train" : dataset.test.empty() ? "val" : "test";
  const bool is_val = name == "val" && !(made_split && dataset.val.empty());
  const std::vector<View>& views = name == "train" ? dataset.train
                                   : is_val        ? dataset.val
                                                   : dataset.test;
  if (views.empty()) {
    throw UsageError(fmt::format("{} has no {} views: it has {} train, {} val and {} test",
                                 (data.empty() ? history.data : data).string(), name,
                                 dataset.train.size(), dataset.val.size(), dataset.test.size()));
  }
  return {name, views};
}

}  // namespace splat::cli
