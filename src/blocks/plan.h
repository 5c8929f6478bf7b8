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
  std::string points;  // A hash of the file of points.
  std::string coarse;  // A hash of the coarse model.
  double margin = 0;   // See Part.
  std::vector<PlannedView> views;
  std::vector<Block> blocks;
  History fits;  // The sky, the stages and, for each view or for none, its pose and gain.
  uint32_t coarse_steps = 0;
  bool is_automatic = false;  // Whether `train` turned to blocks by itself.
  // These two are no part of the key, which is a hash of the rest.
  double seconds = 0;
  std::string key;
};

inline constexpr std::string_view kCoarseFile = "coarse.ply";
// The dataset's points, which may be kept where other machines cannot reach them.
inline constexpr std::string_view kPointsFile = "points.ply";
inline constexpr std::string_view kMapFile = "map.svg";
inline constexpr std::string_view kSlurmFile = "slurm.sh";

// The key is worked out afresh.
std::string to_json(const Plan& plan);
// Throws FileError for a plan that has been changed.
Plan plan_of(const JsonReader& json);

std::string hash_of(const Splats& splats);
// For kPointsFile, which holds each colour as it is in place of the SH.
Splats as_splats(std::span<const Point> points);
std::vector<Point> as_points(const Splats& splats);
// For each view.
std::vector<std::string> identities_of(std::span<const View> views);
std::string content_of(const Camera& camera, Checksums pixels);
// Whether a view has the camera of that content, and a mask if that has. No photo is decoded.
bool may_have(const View& view, std::string_view content);

// Such as "1 block".
std::string blocks_text(size_t count);

}  // namespace splat::blocks
