// Scores by the standard render.
#pragma once

#include <span>

#include "raster/engine.h"
#include "splat/scores.h"
#include "train/scoring/response.h"

namespace splat {

using v1::Figures;
using v1::Scores;
using v1::ViewScore;

class Lpips;

// At most 100 dB, so that a perfect picture still has a number.
double psnr_of(double mean_squared_error);

// The views that a run is scored on: the test split if there is one, else val. May be empty.
inline std::span<const View> held_out(const Dataset& dataset) {
  return dataset.test.empty() ? dataset.val : dataset.test;
}

// Renders the engine's splats from each view and compares the clamped render with the photo.
// `starting` is called before each is drawn, and `rendered` gets it, unclamped, on any thread.
Scores evaluate(Engine& engine, std::span<const View> views, Vec3f background,
                const Response& response = {}, const std::function<void(size_t)>& starting = {},
                const std::function<void(size_t, const Image&)>& rendered = {});

// Draws the view of that index, and its alpha if that is not null. The views come in order.
using DrawView = std::function<Image(size_t, Raster<float>* alpha)>;
// The same, for a model that no engine holds whole.
Scores evaluate(const DrawView& draw, std::span<const View> views, Vec3f background,
                const Response& response,
                const std::function<void(size_t, const Image&)>& rendered = {});

// The view's `lpips`. `poll` is called often, on this thread.
double evaluate_lpips(Engine& engine, const View& view, Vec3f background, const Lpips& network,
                      const std::function<void()>& poll);

}  // namespace splat
