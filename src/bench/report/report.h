// Each result as text for people, as one JSON object, and as findings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/findings/finding.h"
#include "bench/measure.h"
#include "bench/sweep.h"

namespace splat::bench {

// Where, when and on what a result was measured.
struct Context {
  std::vector<Arm> arms;  // A, then B if there is one.
  std::string label;
  std::string date;
  size_t splats = 0;  // Of the replayed model; 0 for the gate.
  size_t views = 0;
  std::optional<int> other_processes;
};

std::string to_text(const Context& context, const Speed& speed);
std::string to_text(const Context& context, const SpeedComparison& comparison);
std::string to_text(const Context& context, const ParityComparison& comparison);
std::string to_text(const Context& context, const QualityComparison& comparison);
std::string to_text(const Context& context, const std::vector<SceneComparison>& scenes);
std::string to_text(const Context& context, const Calibration& calibration);
std::string to_text(const Context& context, const Sweep& sweep);

// One line each.
std::string to_text(const Row& row);
std::string to_text(const GatePair& pair);
// The row's reason, with its other changes, its parity and its gate.
std::string explain(const Row& row);
// A config file.
std::string best_configuration(const Context& context, const Sweep& sweep);

std::string to_json(const Context& context, const Speed& speed);
std::string to_json(const Context& context, const SpeedComparison& comparison);
std::string to_json(const Context& context, const ParityComparison& comparison);
std::string to_json(const Context& context, const QualityComparison& comparison);
std::string to_json(const Context& context, const std::vector<SceneComparison>& scenes);
std::string to_json(const Context& context, const Calibration& calibration);
std::string to_json(const Context& context, const Sweep& sweep);

// A sweep gives a finding for each option, whose id is the option's name. A comparison of arms that
// differ in one option gives that option's finding.
std::vector<Finding> to_findings(const Context& context, const Speed& speed);
std::vector<Finding> to_findings(const Context& context, const SpeedComparison& comparison);
std::vector<Finding> to_findings(const Context& context, const ParityComparison& comparison);
std::vector<Finding> to_findings(const Context& context, const QualityComparison& comparison);
std::vector<Finding> to_findings(const Context& context, const Calibration& calibration);
std::vector<Finding> to_findings(const Context& context, const Sweep& sweep);

}  // namespace splat::bench
