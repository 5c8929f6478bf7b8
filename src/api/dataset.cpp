
#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>

#include "api/caller.h"
#include "api/internals.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/ranges.h"
#include "config/effect.h"
#include "run/inputs.h"

namespace splat::v1 {
namespace {

splat::View copy_of(const View& view) {
  const splat::Camera camera = checked(view.camera);
  const size_t pixels = static_cast<size_t>(camera.width) * camera.height;
  if (view.rgba.size() != 4 * pixels || (!view.mask.empty() && view.mask.size() != pixels)) {
    throw usage_error("the photo and the mask must be of the camera's size, {}x{}", camera.width,
                      camera.height);
  }
  auto photo = std::make_shared<Photo>(camera.width, camera.height);
  std::memcpy(photo->pixels.data(), view.rgba.data(), view.rgba.size());
  splat::View copy{view.name, camera, std::move(photo)};
  copy.id = {std::hash<std::string_view>()(
                 {reinterpret_cast<const char*>(view.rgba.data()), view.rgba.size()}),
             pose_hash(camera.rotation, camera.translation)};
  if (view.mask.empty()) return copy;
  auto mask = std::make_shared<Mask>(camera.width, camera.height);
  std::ranges::transform(view.mask, mask->pixels.begin(), [](uint8_t value) { return value != 0; });
  copy.mask = std::move(mask);
  return copy;
}

std::vector<splat::View> copies_of(std::span<const View> views) {
  return mapped(views, [](const View& view) {
    try {
      return copy_of(view);
    } catch (const UsageError& cause) {
      throw usage_error("view '{}': {}", view.name, cause.what());
    }
  });
}

splat::Point copy_of(const Point& point) {
  if (!std::ranges::all_of(point.position, [](float value) { return std::isfinite(value); })) {
    throw UsageError("a point holds a NaN or an infinity");
  }
  if (!std::ranges::all_of(point.colour, [](float value) { return value >= 0 && value <= 1; })) {
    throw UsageError("points' colours must be from 0 to 1");
  }
  const auto& [position, colour] = point;
  return {{position[0], position[1], position[2]}, {colour[0], colour[1], colour[2]}};
}

}  // namespace

Dataset::Dataset(std::span<const View> train, std::span<const View> test,
                 std::span<const Point> points) {
  State state{{.train = copies_of(train), .test = copies_of(test)}, default_settings()};
  for (const Point& point : points) state.contents.points.push_back(copy_of(point));
  const auto masked = [](const View& view) { return !view.mask.empty(); };
  state.contents.masks = std::ranges::count_if(train, masked) + std::ranges::count_if(test, masked);
  state_ = std::make_shared<State>(std::move(state));
}

Dataset::Dataset(const fs::path& path, const Options& options) {
  const SettingSources sources = sources_of(options);
  const Settings settings = load_settings(sources, Purpose::train);
  for (const auto& [key, value] : options.settings) {
    require_effect(is_for_loading(key) || key == "threads", key, "on a dataset");
  }
  state_ = std::make_shared<State>(
      State{with_threads(settings.threads,
                         [&] { return open_dataset(path, settings, history_of_start(settings)); }),
            settings, fs::absolute(path)});
  check_effects(sources, state_->contents);
  Caller(options).warn_all(state_->contents.warnings);
}

const std::vector<splat::View>& Dataset::State::views(Split split) const {
  if (split == Split::train) return contents.train;
  return split == Split::val ? contents.val : contents.test;
}

size_t Dataset::size(Split split) const { return state_->views(split).size(); }

std::vector<View> Dataset::views(Split split) const {
  const std::vector<splat::View>& own = state_->views(split);
  const std::scoped_lock lock(state_->lent->mutex);
  std::vector<Pixels>& lent = state_->lent->pixels[split];
  lent.resize(own.size());
  with_threads(state_->settings.threads, [&] {
    parallel_each(own.size(), [&](size_t i) {
      if (!lent[i].photo) lent[i] = own[i].pixels();
    });
  });
  std::vector<View> views;
  for (size_t i = 0; i < own.size(); ++i) {
    const auto& [photo, mask] = lent[i];
    const std::span pixels(photo->pixels);
    views.push_back({own[i].name,
                     published(own[i].camera),
                     {&pixels.data()->r, pixels.size_bytes()},
                     mask ? std::span(mask->pixels) : std::span<const uint8_t>()});
  }
  return views;
}

std::vector<Point> Dataset::points() const {
  return mapped(state_->contents.points, [](const splat::Point& point) {
    const auto& [position, colour] = point;
    return Point{{position.x, position.y, position.z}, {colour.x, colour.y, colour.z}};
  });
}

}  // namespace splat::v1
