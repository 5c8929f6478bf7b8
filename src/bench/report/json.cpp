#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "bench/embedded.h"
#include "bench/report/report.h"

namespace splat::bench {
namespace {

using Json = nlohmann::ordered_json;

// One object with the keys of all.
Json united(std::initializer_list<Json> parts) {
  Json all = Json::object();
  for (const Json& part : parts) all.update(part);
  return all;
}

Json json_of(const Arm& arm) {
  return {{"device", name_of(arm.device.kind)},
          {"device_name", arm.device.name},
          {"driver", arm.device.driver},
          {"backend", arm.resolved}};
}

Json json_of(const Judgement& judgement) {
  return {{"verdict", name_of(judgement.verdict)}, {"reason", judgement.reason}};
}

Json json_of(const Timing& timing) {
  return {{"ms_per_step", mean(timing)},
          {"median_ms_per_step", median(timing)},
          {"sigma_percent", sigma_percent(timing)},
          {"repeats", timing}};
}

Json json_of(const Speed& speed) {
  Json stages;
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    stages[std::string(kStageNames.at(i))] = speed.breakdown.stage_ms.at(i);
  }
  return united({json_of(speed.timing),
                 {{"stages", stages},
                  {"gpu_busy_percent", speed.breakdown.busy_percent},
                  {"sync_ms", speed.breakdown.sync_ms},
                  {"visible_per_step", speed.breakdown.visible},
                  {"pairs_per_step", speed.breakdown.pairs},
                  {"renders_per_second", speed.renders_per_second},
                  {"peak_device_bytes", speed.peak_device_bytes}}});
}

Json json_of(const Difference& difference) {
  return {{"delta_percent", difference.delta_percent},
          {"threshold_percent", difference.threshold_percent},
          {"significant", difference.significant()}};
}

Json json_of(const Contrast& contrast) {
  Json changed = Json::object();
  Json unseen = Json::object();
  for (const Change& change : contrast.changes) {
    changed[change.key] = {{"a", change.a}, {"b", change.b}};
    if (!change.unseen.empty()) unseen[change.key] = change.unseen;
  }
  return {{"changes", changed}, {"unseen", unseen}};
}

Json json_of(const Outcome& outcome) {
  Json json = Json::object();
  for (const auto& [name, value] : outcome.scores) json[name] = value;
  return united({json, {{"train_seconds", outcome.seconds}, {"splats", outcome.splats}}});
}

Json json_of(const std::vector<PairedFigure>& figures) {
  Json json;
  for (const auto& [name, a, b] : figures) json[name] = {{"a", mean(a)}, {"b", mean(b)}};
  return json;
}

Json json_of(const Gate& gate) {
  return {{"pass", is_pass(gate.bound.verdict())},
          {"delta_db", gate.bound.mean},
          {"lower_db", gate.bound.lower},
          {"upper_db", gate.bound.upper},
          {"means", json_of(gate.figures())},
          {"pairs", mapped(gate.pairs, [](const GatePair& pair) {
             return Json{{"seed", pair.seed}, {"a", json_of(pair.a)}, {"b", json_of(pair.b)}};
           })}};
}

Json json_of(const Row& row) {
  Json json{{"option", row.trial.option->name},
            {"variant", row.trial.variant->name},
            {"other_changes", row.trial.other_changes},
            {"parity", name_of(row.parity)}};
  json.update(json_of(Judgement{row.verdict, explain(row)}));
  if (!row.timing.empty()) json.update(united({json_of(row.timing), json_of(row.own)}));
  if (row.gate) json["gate"] = json_of(*row.gate);
  return json;
}

std::string finish(const Context& context, std::initializer_list<Json> parts) {
  Json json = united({united(parts), json_of(context.arms.front())});
  if (context.arms.size() > 1) json["b"].update(json_of(context.arms.back()));
  json["commit"] = build_commit();
  if (context.splats > 0) json["splats"] = context.splats;
  json["views"] = context.views;
  json["other_processes"] = context.other_processes ? Json(*context.other_processes) : Json();
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Context& context, const Speed& speed) {
  return finish(context, {json_of(speed)});
}

std::string to_json(const Context& context, const SpeedComparison& comparison) {
  return finish(context, {json_of(judge(comparison)),
                          json_of(comparison.difference),
                          json_of(comparison.contrast),
                          json_of(comparison.a),
                          {{"b", json_of(comparison.b)}}});
}

std::string to_json(const Context& context, const ParityComparison& comparison) {
  Json checks;
  for (const Check& check : comparison.parity.values) {
    checks[check.name] = {{"pass", check.pass},
                          {"mismatches", check.mismatches},
                          {"max_error", check.max_error},
                          {"relative_norm", check.relative_norm}};
  }
  for (const Check& check : comparison.parity.tiles) {
    checks[check.name] = {{"pass", check.pass}, {"mismatches", check.mismatches}};
  }
  return finish(context, {json_of(judge(comparison)),
                          {{"pass", comparison.parity.pass()}, {"checks", checks}},
                          json_of(comparison.contrast)});
}

std::string to_json(const Context& context, const QualityComparison& comparison) {
  return finish(context, {json_of(judge(comparison)),
                          {{"score", comparison.score}},
                          json_of(comparison.gate),
                          json_of(comparison.contrast)});
}

std::string to_json(const Context& context, const std::vector<SceneComparison>& scenes) {
  const auto each = mapped(scenes, [](const SceneComparison& scene) {
    return united({{{"label", scene.label}, {"views", scene.views}},
                   json_of(judge(scene.quality)),
                   json_of(scene.quality.gate)});
  });
  const auto changes =
      mapped(scenes, [](const SceneComparison& scene) { return scene.quality.gate.bound.mean; });
  const QualityComparison& first = scenes.front().quality;
  return finish(context, {json_of(judge(scenes)),
                          {{"score", first.score},
                           {"pass", all_pass(scenes)},
                           {"delta_db", mean(changes)},
                           {"means", json_of(scene_means(scenes))},
                           {"scenes", each}},
                          json_of(first.contrast)});
}

std::string to_json(const Context& context, const Calibration& calibration) {
  const auto convert = [](const Difference& difference) { return json_of(difference); };
  return finish(context, {json_of(judge(calibration)),
                          {{"pass", calibration.pass()},
                           {"false_alarms", calibration.false_alarms()},
                           {"found", calibration.found()},
                           {"with_itself", mapped(calibration.with_itself, convert)},
                           {"with_added_work", mapped(calibration.with_added_work, convert)}}});
}

std::string to_json(const Context& context, const Sweep& sweep) {
  Json together;
  if (sweep.together)
    together = united({json_of(sweep.together->b), json_of(sweep.together->difference)});
  return finish(context,
                {{{"pass", sweep.pass()},
                  {"baseline",
                   mapped(sweep.baseline, [](const Sample& each) { return json_of(each.timing); })},
                  {"rows", mapped(sweep.rows, [](const Row& row) { return json_of(row); })},
                  {"together", together},
                  {"best", sweep.best},
                  {"reason", sweep.best_reason}}});
}

}  // namespace splat::bench
