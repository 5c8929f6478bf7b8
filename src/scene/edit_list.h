// Edits, and the file that lists them; see docs/edits.md. Every position is in the model's frame.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/json_reader.h"
#include "camera/orbit.h"
#include "model/region.h"

namespace splat::edits {

// Keeps what is in both, or with `invert` all else.
struct Crop {
  std::optional<Box> box;
  std::optional<Ball> ball;
  bool invert = false;
};

// Drawn on the picture from `view`, in its shorter sides from its middle.
struct Stroke {
  Orbit view;
  std::vector<Vec2<double>> points;
  double radius = 0;  // Of a brush that went along them. With 0 they are the corners of an outline.
};

struct Delete {
  std::vector<Stroke> strokes;
};

struct DropFaint {
  double min_opacity;
};

struct DropSky {};
struct DropFloaters {};
struct CutOut {};

// These three also move the result into the world frame.
struct UseWorld {};

struct Level {
  std::array<Vec3d, 3> points;
  Vec3d above;
};

struct Distance {
  std::array<Vec3d, 2> points;
  double metres;
};

// Where a page opens.
struct Start {
  Orbit view;
};

using Edit = std::variant<Crop, Delete, DropFaint, DropSky, DropFloaters, CutOut, UseWorld, Level,
                          Distance, Start>;

struct Listed {
  Edit edit;
  std::string json;
};

Listed read_edit(const JsonReader& json);
std::vector<Listed> read_list(const JsonReader& file);
std::string list_json(std::span<const Listed> list);

}  // namespace splat::edits
