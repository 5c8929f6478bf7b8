// blocks/plan.json: all that the workers of one run must agree on. They share only the run's
// folder.
#pragma once

#include <string>
#include <vector>

#include "data/photo_source.h"
#include "model/cell.h"
#include "run/allowed.h"
#include "run/history.h"

namespace splat::blocks {

inline constexpr int kMaxBlocks = kBlockCount.high;

// A training view.
struct PlannedView {
  std::string name;
  std::string identity;  // Of its file's bytes and its pose, whatever it is called.
  std::string content;   // Of its camera, its pixels and its mask.
};

struct Block {
  Cell cell;
  std::vector<size_t> views;  // In Plan::views.
  size_t photo_bytes = 0;     // Once they are decoded.
};

struct Plan {
  std::string config;  // Of each block.
  std::string points;  // A hash of the dataset's.
  std::string coarse;  // A hash of the coarse model.
  double margin = 0;   // See Part.
  std::vector<PlannedView> views;
  std::vector<Block> blocks;
  History fits;  // The sky, the stages and, for each view or for none, its pose and gain.
  uint32_t coarse_steps = 0;
  // These two are no part of the key, which is a hash of the rest.
  double seconds = 0;
  std::string key;
};

inline constexpr std::string_view kPlanFile = "plan.json";
inline constexpr std::string_view kCoarseFile = "coarse.ply";
inline constexpr std::string_view kMapFile = "map.svg";
inline constexpr std::string_view kSlurmFile = "slurm.sh";

// The key is worked out afresh.
std::string to_json(const Plan& plan);
// Throws FileError for a plan that has been changed.
Plan plan_of(const JsonReader& json);

std::string hash_of(const Splats& splats);
std::string hash_of(std::span<const Point> points);
// For each view.
std::vector<std::string> identities_of(std::span<const View> views);
std::string content_of(const Camera& camera, Checksums pixels);

}  // namespace splat::blocks
