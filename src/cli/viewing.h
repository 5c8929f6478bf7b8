// What eval and render share.
#pragma once

#include <memory>

#include "cli/command.h"
#include "raster/engine.h"
#include "run/inputs.h"

namespace splat::cli {

Parameter model_parameter();
Parameter split_parameter();

// One of x, y, z, -x, -y and -z.
Vec3d axis_named(std::string_view name);

// For a command that has no dataset: throws UsageError for a typed key under `data.`.
void refuse_data_settings(const SettingSources& sources, std::string_view except = {});

struct Subject {
  OpenedModel model;
  Settings settings;  // The run's own, where nothing else was asked for.
};

Subject open_subject(const Arguments& arguments, Purpose purpose);

// An engine at full precision that holds the model.
std::unique_ptr<Engine> viewing_engine(const Subject& subject);

struct SplitViews {
  std::string name;
  std::vector<View> views;
};

// The views of --split, or else the held-out ones. A dataset with none of its own gives those that
// the run held out or, for a model of no run, every 8th photo, as either val or test. With none to
// give, or to render such a model with no --split, it is the training views. `data` may be empty
// for a run.
SplitViews open_split(const std::filesystem::path& data, const Arguments& arguments,
                      const Subject& subject, Purpose purpose);

}  // namespace splat::cli
