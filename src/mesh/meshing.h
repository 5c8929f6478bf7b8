// From a model and its photos to a coloured mesh; see docs/mesh.md.
#pragma once

#include <map>
#include <string>

#include "mesh/sizing.h"
#include "model/mesh.h"
#include "model/sky.h"
#include "train/scoring/response.h"

namespace splat::mesh {

// A share of the scene that is meshed by itself, and the views that show it.
struct Part {
  Cell cell;
  std::vector<View> views;
};

struct Request {
  const Splats& splats;
  SkyMark sky;
  const std::vector<bool>& unwanted;  // For each splat.
  std::vector<Part> parts;            // Their cells fill space.
  Response response;
  size_t max_memory = 0;  // 0 for a share of what is free.
  std::optional<double> voxel{};
  double unit = 1;  // As in Room.
  std::optional<size_t> faces{};
  // Told the share that is done, and the stage. It may throw.
  std::function<void(double, std::string_view)> tell = [](double, std::string_view) {};
};

struct Result {
  Mesh mesh;  // In the model's frame.
  Sizes sizes;
  size_t fused_faces = 0;                 // Before it was simplified.
  std::map<std::string, double> seconds;  // By stage.
};

// The engine is CUDA's, or on the host. It is left with some of the splats. Throws Error if there
// is no surface.
Result build(Engine& engine, const Request& request);

}  // namespace splat::mesh
