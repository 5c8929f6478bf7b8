// A scene as leaves, each of which can be had at several levels of detail.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "math/pinhole.h"
#include "model/packing.h"

namespace splat {

struct LeafLevels {
  struct Step {
    size_t count;
    double error;  // How far its splats lie from those that they stand for.
  };

  Bounds bounds;
  std::vector<Step> steps;  // From the coarsest. Counts grow, and errors do not.
};

class LevelSource {
 public:
  struct Wish {
    size_t leaf, step;
  };
  struct Answer {
    std::optional<Splats> splats{};
    std::string failure{};  // Why there are none.
  };

  virtual ~LevelSource() = default;

  [[nodiscard]] const std::vector<LeafLevels>& leaves() const { return leaves_; }
  [[nodiscard]] size_t finest_count() const;
  [[nodiscard]] size_t coarsest_count() const;
  // An answer for each.
  [[nodiscard]] virtual std::vector<Answer> read(std::span<const Wish> wishes) const = 0;
  // For each leaf. Throws Error if one cannot be read.
  [[nodiscard]] std::vector<Splats> read_coarsest() const;

 protected:
  std::vector<LeafLevels> leaves_;
};

// Levels of a model in memory, which take a third as much again.
class ModelLevels final : public LevelSource {
 public:
  // At least one splat. The coarsest level has about `most_coarsest` or fewer.
  ModelLevels(Splats splats, size_t most_coarsest);

  [[nodiscard]] std::vector<Answer> read(std::span<const Wish> wishes) const override;

 private:
  Splats splats_;
  std::vector<std::vector<uint32_t>> members_;  // Of each leaf's last step.
  std::vector<std::vector<Splats>> coarse_;     // Its other steps.
};

// A step for each leaf. It refines wherever the error looks largest, until that is harmless or no
// more splats fit. `shown` is favoured, so that a small move swaps nothing back and forth.
// The exported site chooses likewise, in formats/html/levels.js.
std::vector<size_t> choose_steps(std::span<const LeafLevels> leaves, std::span<const size_t> shown,
                                 const Pinhole<double>& camera, size_t budget);

Splats sliced(const Splats& splats, size_t first, size_t count);

// One model, at the highest of their SH degrees.
Splats joined(std::span<const Splats> parts);

}  // namespace splat
