// The parameters of the image stages, fitted by Adam beside the splats.
//
// A photo's own move after each of its steps, and shared ones after every few steps. So steps can
// run in any batches that end where `is_due` says and, if `is_by_photo`, repeat no view.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "train/schedule.h"

namespace splat {

enum class Scope : uint8_t {
  photo,   // Each photo has parameters of its own.
  shared,  // All photos have the same.
  gain,    // Each photo's are its gain, which Corrections fits by another rule.
};

struct ImageStage {
  std::string_view name;
  Scope scope;
  float rate;
  bool on;
};

// Those of math/stages/list.h.
std::vector<ImageStage> image_stages(const Settings& settings);

class StageFits {
 public:
  using Saved = std::map<std::string, std::vector<float>>;

  // Parameters that are not in `saved` start at zero.
  StageFits(std::vector<ImageStage> stages, size_t views, const Saved& saved);

  // The set of stages whose parameters are fitted here.
  [[nodiscard]] uint32_t fitted() const;
  [[nodiscard]] StageValues<float> of(size_t view, Vec3f gain) const;
  void learn(size_t view, const StageValues<double>& gradients, const Moment& moment);
  [[nodiscard]] bool is_due(const Moment& moment) const;
  [[nodiscard]] bool is_by_photo() const { return fits_any(Scope::photo); }

  [[nodiscard]] Saved saved() const;
  // By the stage's name.
  [[nodiscard]] std::map<std::string, Vec3f> shared() const;
  // Those again, with Adam starting afresh.
  static Saved saved_of(const std::map<std::string, Vec3f>& shared);
  // The inverse. It passes over the stages that have parameters for several photos.
  static std::map<std::string, Vec3f> shared_of(const Saved& saved);

 private:
  struct Fit {
    Vec3f value, first_moment, second_moment;
    Vec3f gradient;  // Summed since the last move.
    float moves;
  };

  [[nodiscard]] bool fits_any(Scope scope) const;

  std::vector<ImageStage> stages_;
  std::vector<std::vector<Fit>> fits_;  // For each stage: none, one, or one for each view.
};

}  // namespace splat
