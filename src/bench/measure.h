// The measurements behind `splat bench` and `splat gate`, and what each concludes.
#pragma once

#include <functional>
#include <string>

#include "bench/arms.h"
#include "bench/calibration.h"
#include "bench/gate.h"
#include "bench/parity.h"
#include "bench/replay.h"

namespace splat::bench {

struct Speed {
  Timing timing;
  Breakdown breakdown;
  double renders_per_second = 0;
  size_t peak_device_bytes = 0;
};

struct SpeedComparison {
  Speed a, b;
  Difference difference;
  Contrast contrast;
  bool needs_gate = false;  // B has a variant that changes the numbers and that A lacks.
};

struct ParityComparison {
  Parity parity;
  Contrast contrast;
};

struct QualityComparison {
  Gate gate;
  Contrast contrast;
  std::string score = "psnr";  // That was judged.
};

// One of several.
struct SceneComparison {
  std::string label;
  size_t views = 0;
  QualityComparison quality;
};

Speed measure_speed(const Arm& arm, const Workload& workload);
SpeedComparison compare_speed(const Arm& a, const Arm& b, const Workload& workload);
ParityComparison compare_step(const Arm& a, const Arm& b, const Workload& workload);
QualityComparison compare_quality(const Arm& a, const Arm& b, const Dataset& dataset,
                                  const Yardstick& yardstick, const PairHook& on_pair,
                                  Observer& observer);
// The hook gets the percentage of work added and what the comparison made of it.
Calibration measure_calibration(const Arm& arm, const Workload& workload,
                                const std::function<void(double, const Difference&)>& on_result);

// By scene, in place of by seed.
std::vector<PairedFigure> scene_means(const std::vector<SceneComparison>& scenes);
bool all_pass(const std::vector<SceneComparison>& scenes);

struct Judgement {
  Verdict verdict;
  std::string reason;  // Whole sentences.
};

Judgement judge(const Speed& speed);
Judgement judge(const SpeedComparison& comparison);
Judgement judge(const ParityComparison& comparison);
Judgement judge(const QualityComparison& comparison);
// No scene's gain makes up for another's loss.
Judgement judge(const std::vector<SceneComparison>& scenes);
Judgement judge(const Calibration& calibration);

}  // namespace splat::bench
