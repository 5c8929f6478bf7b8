#include "run/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "config/settings.h"
#include "data/file_finder.h"
#include "data/json_pose.h"
#include "run/json.h"
#include "run/run_folder.h"
#include "sfm/import/not_photos.h"

namespace splat {
namespace {

Vec3d vector_at(std::span<const double> numbers) { return {numbers[0], numbers[1], numbers[2]}; }

std::vector<RefinedView> refined_in(const JsonReader& json) {
  std::vector<RefinedView> refined;
  const std::optional<JsonReader> list = json.find("refined");
  for (const JsonReader& view : list ? list->items() : std::vector<JsonReader>()) {
    const RigidTransform pose = read_rigid_transform(view.member("world_to_camera"), false);
    refined.push_back({view.member("name").text(),
                       {.rotation = pose.rotation, .translation = pose.translation},
                       vector_at(view.member("gain").numbers(3)).as<float>()});
  }
  return refined;
}

// The recorded photo that each training view shows, by its pose.
std::map<uint64_t, const Shot*> trained_shots(const PhotoRecord& record) {
  std::map<uint64_t, const Shot*> shots;
  for (const Shot& shot : record.shots) {
    if (record.seen.trained().contains(shot.id)) shots[shot.id.pose] = &shot;
  }
  return shots;
}

std::map<std::string, Vec3f> stages_in(const JsonReader& json) {
  std::map<std::string, Vec3f> stages;
  if (const std::optional<JsonReader> table = json.find("image_stages")) {
    for (const auto& [name, value] : table->members())
      stages[name] = vector_at(value.numbers(3)).as<float>();
  }
  return stages;
}

SkyMark sky_in(const JsonReader& json) {
  const std::optional<JsonReader> sky = json.find("sky");
  if (!sky) return {};
  return {vector_at(sky->member("centre").numbers(3)), sky->member("radius").number()};
}

// For each training view: what the history has of it, or null.
std::vector<const RefinedView*> refined_for(const Dataset& dataset, const History& history) {
  std::vector<const RefinedView*> matches(dataset.train.size());
  const auto shots =
      history.record ? trained_shots(*history.record) : std::map<uint64_t, const Shot*>();
  // Photos that were given in memory have no shots, and their names need not differ.
  const bool by_place =
      history.record && history.record->shots.empty() &&
      std::ranges::equal(history.refined, dataset.train, {}, &RefinedView::name, &View::name);
  std::map<std::string, const RefinedView*> by_name;
  for (const RefinedView& view : history.refined) by_name[view.name] = &view;
  for (size_t i = 0; i < matches.size(); ++i) {
    const View& view = dataset.train[i];
    if (by_place && history.record->seen.trained().contains(view.id))
      matches[i] = &history.refined[i];
    const auto shot = shots.find(view.id.pose);
    if (history.record && shot == shots.end()) continue;
    // The photo may have been renamed. A wide one's faces have names of their own.
    auto found = history.record ? by_name.find(inner_path(shot->second->name)) : by_name.end();
    if (found == by_name.end()) found = by_name.find(view.name);
    // A correction is small, so a camera that is far from it is another.
    if (found != by_name.end() &&
        length(found->second->camera.rotation.z - view.camera.rotation.z) <= 0.2) {
      matches[i] = found->second;
    }
  }
  return matches;
}

// The same for a checkpoint.
std::vector<const ViewFit*> corrections_for(const Dataset& dataset, const History& history) {
  std::vector<const ViewFit*> matches(dataset.train.size());
  if (history.corrections.empty()) return matches;
  std::map<uint64_t, size_t> places;
  if (history.record) {
    for (const Shot& shot : history.record->shots) {
      if (history.record->seen.trained().contains(shot.id))
        places.emplace(shot.id.pose, places.size());
    }
  }
  // With wide photos, or with no record, only the very same views can be matched.
  const bool by_photo = places.size() == history.corrections.size();
  if (!by_photo && dataset.train.size() != history.corrections.size()) return matches;
  for (size_t i = 0; i < matches.size(); ++i) {
    const uint64_t pose = dataset.train[i].id.pose;
    if (history.record && !places.contains(pose)) continue;
    matches[i] = &history.corrections[by_photo ? places[pose] : i];
  }
  return matches;
}

// Another file of such a name may have been turned or cut since, or be of another scene.
bool is_export(const fs::path& folder, const std::string& name) {
  if (!name.starts_with("splats.")) return false;
  const std::string ending = name.substr(name.find('.') + 1);
  if (!fs::exists(folder / kJobFile))
    return ending == "compressed.ply" || ending.find('.') == std::string::npos;
  return std::ranges::any_of(JsonReader(folder / kJobFile).member("exports").items(),
                             [&](const JsonReader& item) { return item.text() == ending; });
}

}  // namespace

History fits_in(const JsonReader& json) {
  return {.sky = sky_in(json), .refined = refined_in(json), .stages = stages_in(json)};
}

fs::path run_of(const fs::path& model) {
  std::error_code absent;
  if (fs::is_directory(model, absent)) return model;
  // A link may have any name.
  const fs::path file = fs::weakly_canonical(fs::absolute(model), absent);
  const fs::path folder = file.parent_path();
  const std::string name = file.filename();
  if (!capture::holds_run(folder)) return model;
  const bool is_own = name == kModelFile || name == kUnfinishedFile || is_export(folder, name) ||
                      is_checkpoint_name(name);
  return is_own ? folder : model;
}

History history_of(const fs::path& model) {
  History history;
  const fs::path run = run_of(model);
  if (!capture::holds_run(run)) return history;
  history.run = run;
  if (fs::exists(run / kMetricsFile)) {
    const JsonReader metrics(run / kMetricsFile);
    if (const auto data = metrics.find("data")) history.data = data->text();
    if (const auto origin = metrics.find("origin")) history.origin = vector_at(origin->numbers(3));
    history.refined = refined_in(metrics);
    history.stages = stages_in(metrics);
    history.sky = sky_in(metrics);
  }
  if (fs::exists(run / kPhotosFile)) {
    const PhotoRecord& record =
        history.record.emplace(photo_record_of(JsonReader(run / kPhotosFile)));
    const fs::path moved = fs::weakly_canonical(run / record.data_from_run);
    const bool has_moved = !record.data.empty() && !fs::exists(record.data) && fs::exists(moved);
    history.data = has_moved ? moved : record.data;
    history.origin = record.origin;
  } else if (const fs::path config = run / kConfigFile; fs::exists(config)) {
    history.trained_on_all = !from_toml(read_text(config), config.string()).data.eval;
  }
  history.is_from_0_1 = !history.record;
  // A video's frames outlive it.
  const fs::path kept = history.data.string() + ".poses";
  if (!history.data.empty() && !fs::exists(history.data) && fs::exists(kept)) history.data = kept;
  return history;
}

std::string to_json(std::span<const RefinedView> refined) {
  auto list = nlohmann::ordered_json::array();
  const auto row = [](Vec3d r, double t) { return std::array{r.x, r.y, r.z, t}; };
  for (const auto& [name, camera, gain] : refined) {
    const auto [r, t] = std::pair{camera.rotation, camera.translation};
    list.push_back(
        {{"name", name},
         {"gain", {gain.x, gain.y, gain.z}},
         {"world_to_camera", {row(r.x, t.x), row(r.y, t.y), row(r.z, t.z), row({}, 1)}}});
  }
  return list.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string to_json(const History& history) {
  if (history.run.empty() && !history.record && !history.trained_on_all && !history.sky.exists())
    return {};
  auto corrections = nlohmann::ordered_json::array();
  auto gains = nlohmann::ordered_json::array();
  for (const ViewFit& fit : history.corrections) {
    corrections.push_back(
        {fit.turn.x, fit.turn.y, fit.turn.z, fit.shift.x, fit.shift.y, fit.shift.z});
    gains.push_back({fit.gain.x, fit.gain.y, fit.gain.z});
  }
  auto stages = nlohmann::ordered_json::object();
  for (const auto& [name, value] : history.stages) stages[name] = {value.x, value.y, value.z};
  return fmt::format(
      R"({{"version": 1, "trained_on_all": {}, "refined": {}, "corrections": {}, )"
      R"("gains": {}, "image_stages": {}, "sky": {}, "photos": {}}})",
      history.trained_on_all, to_json(history.refined), corrections.dump(), gains.dump(),
      stages.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
      sky_json(history.sky).dump(), history.record ? to_json(*history.record) : "null");
}

History history_from_json(std::string_view text) {
  if (text.empty()) return {};
  const JsonReader json("the model's history", text);
  History history = fits_in(json);
  history.trained_on_all = json.member("trained_on_all").boolean();
  if (const auto photos = json.find("photos")) history.record = photo_record_of(*photos);
  for (const JsonReader& item : json.member("corrections").items()) {
    const std::vector<double> n = item.numbers(6);
    history.corrections.push_back({.turn = vector_at(n).as<float>(),
                                   .shift = vector_at(std::span(n).subspan(3)).as<float>()});
  }
  const std::optional<JsonReader> list = json.find("gains");
  const std::vector<JsonReader> gains = list ? list->items() : std::vector<JsonReader>();
  for (size_t i = 0; i < std::min(gains.size(), history.corrections.size()); ++i)
    history.corrections[i].gain = vector_at(gains[i].numbers(3)).as<float>();
  return history;
}

PhotoRecord record_of(const Dataset& dataset, const std::optional<History>& start) {
  PhotoRecord record{.origin = dataset.origin};
  if (dataset.capture) record.shots = dataset.capture->shots;
  for (const View& view : dataset.train) record.seen.add_trained(view.id);
  for (const auto* split : {&dataset.val, &dataset.test}) {
    for (const View& view : *split) record.seen.add_held_out(view.id);
  }
  record.is_complete = !start || (start->record && start->record->is_complete);
  if (!start || !start->record) return record;
  for (const PhotoId id : start->record->seen.trained()) record.seen.add_trained(id);
  return record;
}

void hold_out_only_unseen(Dataset& dataset, const History& history) {
  const bool all_seen = history.trained_on_all && dataset.made_split;
  std::set<PhotoId> training;
  for (const View& view : dataset.train) training.insert(view.id);
  const auto is_seen = [&](const View& view) {
    return all_seen || training.contains(view.id) ||
           (history.record && history.record->seen.has(view.id));
  };
  size_t seen = 0;
  for (auto* split : {&dataset.val, &dataset.test}) {
    if (dataset.made_split)
      std::ranges::copy_if(*split, std::back_inserter(dataset.train), is_seen);
    seen += std::erase_if(*split, is_seen);
  }
  if (seen == 0) return;
  std::ranges::stable_sort(dataset.train, {}, &View::name);
  if (all_seen) return;
  dataset.warnings.push_back(
      fmt::format("{} held-out views are left out, as their photos were also trained on", seen));
}

Vec3d shift_into(const Dataset& dataset, const Splats& splats, Vec3d origin) {
  const Vec3d shift = origin - dataset.origin;
  if (origin != Vec3d{} && dataset.origin != Vec3d{}) return shift;
  if (shift == Vec3d{} || splats.size() == 0 || dataset.train.empty()) return {};
  // With no origin, positions are either the survey's own or measured from the other's origin.
  const Vec3d apart =
      splats.means[splats.size() / 2].as<double>() - dataset.train[0].camera.position();
  return length(apart + shift) < length(apart) ? shift : Vec3d{};
}

void fit_to_model(Dataset& dataset, const Splats& splats, const History& history) {
  const Vec3d shift = shift_into(dataset, splats, history.origin);
  for (auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
    for (View& view : *split) view.camera.translation += view.camera.rotation * shift;
  }
  for (Point& point : dataset.points) point.position += (-1.0 * shift).as<float>();
  dataset.origin += shift;
  const auto refined = refined_for(dataset, history);
  const auto corrections = corrections_for(dataset, history);
  for (size_t i = 0; i < dataset.train.size(); ++i) {
    Camera& camera = dataset.train[i].camera;
    if (const RefinedView* view = refined[i]) {
      camera.rotation = view->camera.rotation;
      camera.translation = view->camera.translation;
    }
    if (const ViewFit* fit = corrections[i])
      camera = camera.moved(fit->turn.as<double>(), fit->shift.as<double>());
  }
}

Response response_of(const Dataset& dataset, const History& history) {
  const auto refined = refined_for(dataset, history);
  const auto corrections = corrections_for(dataset, history);
  std::vector<std::optional<RefinedView>> fitted(dataset.train.size());
  for (size_t i = 0; i < fitted.size(); ++i) {
    const View& view = dataset.train[i];
    if (refined[i] != nullptr) fitted[i] = *refined[i];
    if (corrections[i] != nullptr) fitted[i] = {view.name, view.camera, corrections[i]->gain};
  }
  return {dataset, fitted, history.stages};
}

Response response_in_metrics(const Dataset& dataset, std::string_view metrics) {
  const JsonReader json(kMetricsFile, metrics);
  TrainReport report{.refined = refined_in(json), .stages = stages_in(json)};
  // A run that is completed later may have lost photos since.
  if (report.refined.size() == dataset.train.size()) return response_of(dataset, report);
  return response_of(dataset, History{.refined = report.refined, .stages = report.stages});
}

SkyMark sky_in_metrics(std::string_view metrics) {
  return sky_in(JsonReader(kMetricsFile, metrics));
}

}  // namespace splat
