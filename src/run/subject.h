// The model that a job scores, draws or shows, and the views that it is seen from.
#pragma once

#include <memory>

#include "base/fs.h"
#include "raster/engine.h"
#include "run/inputs.h"

namespace splat {

// For a command that has no dataset: throws UsageError for a typed key under `data.`.
void refuse_data_settings(const SettingSources& sources, std::string_view except = {});

struct Subject {
  fs::path path;
  OpenedModel model;
  Settings settings;  // The run's own, where nothing else was asked for.
  const SettingSources& sources;
  Purpose purpose;
  Observer& observer;
};

Subject open_subject(const fs::path& model, const SettingSources& sources, Purpose purpose,
                     Observer& observer);

// The same, for a model that is open.
Subject subject_of(const fs::path& model, OpenedModel opened, const SettingSources& sources,
                   Purpose purpose, Observer& observer);

// An engine at full precision that holds the model.
std::unique_ptr<Engine> viewing_engine(const Subject& subject);

struct SplitViews {
  std::string name;
  std::vector<View> views;
  Response response;  // Only for a subject that is to be scored.
};

// The views of the split that is named, or else the held-out ones. A dataset with none of its own
// gives those that the run held out or, for a model of no run, every 8th photo, as either val or
// test. With none to give, or to render such a model with no --split, it is the training views.
// `data` may be empty for a run.
SplitViews open_split(const Subject& subject, const fs::path& data, std::string name);

}  // namespace splat
