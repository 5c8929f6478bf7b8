// The gain that a photo would have been fitted with, from all that is known of it but its pixels.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "camera/camera.h"

namespace splat {

// How a view was taken.
struct Circumstances {
  std::string name;  // Names run in the order of capture, within a folder.
  Camera camera;
  std::optional<double> log_exposure;  // See log_exposure_in().
};

struct KnownGain {
  Circumstances taken;
  Vec3f gain;
  size_t photo;  // The faces of a wide photo share it.
};

// Each rule gives a clue to a photo's log gain, and a line through the training photos turns that
// into the gain. A view takes the rule, of those that can serve it, which best predicts training
// photos that are left out in turn. That may be none, whose gain is 1.
class GainPredictor {
 public:
  struct Result {
    Vec3f gain{1, 1, 1};
    std::string_view rule = "none";
  };

  GainPredictor() = default;
  explicit GainPredictor(std::vector<KnownGain> known);

  [[nodiscard]] Result predict(const Circumstances& taken) const;

 private:
  enum class Clue : uint8_t { exif, order, pose };
  struct Rule {
    Clue clue;
    size_t neighbours = 0;
    // The line.
    double slope = 0;
    Vec3d offset{};
    double error = 0;  // Over that of no rule.
  };

  // `place` is in the order of `known_`, and lies between two for a view that is not among them.
  [[nodiscard]] std::optional<Vec3d> clue_to(const Rule& rule, const Circumstances& taken,
                                             double place, std::optional<size_t> left_out) const;
  void fit(Rule& rule) const;

  std::vector<KnownGain> known_;  // By name.
  std::vector<std::string> folders_;
  std::vector<Vec3d> positions_;  // In units of their spread.
  double spread_ = 1;
  std::vector<Rule> rules_;  // Those that beat none, the best first.
};

}  // namespace splat
