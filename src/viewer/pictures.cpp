#include "viewer/pictures.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "formats/html/html.h"
#include "formats/images/codecs.h"
#include "scene/orbit.h"
#include "scene/pick.h"
#include "viewer/false_colour.h"
#include "viewer/messages.h"

namespace splat::viewer {
namespace {

constexpr int kMaxFrameSide = 4096;
constexpr int kMaxFramePixels = 3840 * 2160;
constexpr JpegOptions kMoving{.quality = 88, .full_chroma = false};
constexpr JpegOptions kStill{};

template <size_t N>
std::array<double, N> numbers(const Request& request, std::string_view name) {
  constexpr double kLargest = 1e12;
  std::string_view text = field(request.query, name);
  std::array<double, N> values{};
  for (size_t i = 0; i < N; ++i) {
    const size_t end = i + 1 < N ? text.find(',') : text.size();
    const std::optional<double> value = parse_number<double>(text.substr(0, end));
    if (end == std::string_view::npos || !value || !(std::abs(*value) < kLargest)) {
      throw Refusal(400, fmt::format("{} takes {} numbers.", name, N));
    }
    values[i] = *value;
    text.remove_prefix(lesser(end + 1, text.size()));
  }
  return values;
}

Camera camera_of(const Request& request) {
  const auto vector = [&](std::string_view name) {
    const auto [x, y, z] = numbers<3>(request, name);
    return Vec3d{x, y, z};
  };
  const Orbit pose{vector("centre"), vector("up"), vector("eye"), numbers<1>(request, "zoom")[0]};
  if (length(pose.up) == 0 || length(pose.eye - pose.centre) == 0 || pose.zoom <= 0) {
    throw Refusal(400, "This is no camera.");
  }
  const int width = whole_number(request, "width", 1, kMaxFrameSide);
  const int tallest = lesser(kMaxFrameSide, kMaxFramePixels / width);
  return camera_at(pose, width, whole_number(request, "height", 1, tallest));
}

template <class Work>
auto timed(EngineQueue& queue, Facts& facts, const Work& work) {
  return queue.run([&](Engine& engine) {
    const double began = monotonic_seconds();
    auto result = work(engine);
    facts.milliseconds = 1000 * (monotonic_seconds() - began);
    return result;
  });
}

Reply jpeg(const Photo& picture, JpegOptions options, const Facts& facts) {
  return {encode_jpeg(picture, options), "image/jpeg", facts_json(facts)};
}

Reply depth(EngineQueue& queue, const Camera& camera) {
  Facts facts;
  const FalseColour shown = depth_picture(
      timed(queue, facts, [&](Engine& engine) { return engine.render_depth(camera); }));
  facts.range = shown.range;
  return jpeg(shown.picture, kMoving, facts);
}

}  // namespace

int whole_number(const Request& request, std::string_view name, int low, int high) {
  const std::optional<int> value = parse_number<int>(field(request.query, name));
  if (value && low <= *value && *value <= high) return *value;
  throw Refusal(400, fmt::format("{} takes a whole number from {} to {}.", name, low, high));
}

Reply Pictures::frame(const Request& request) const {
  const Camera camera = camera_of(request);
  const std::string_view layer = field(request.query, "layer");
  if (layer == "depth") return depth(queue_, camera);
  if (layer != "colour") throw Refusal(400, "layer takes colour or depth.");
  Facts facts;
  const Photo picture = timed(
      queue_, facts, [&](Engine& engine) { return engine.render_photo(camera, background_); });
  if (field(request.query, "format") == "png") return {encode_png(picture), "image/png"};
  return jpeg(picture, kMoving, facts);
}

Reply Pictures::point(const Request& request, SkyMark sky) const {
  const Camera camera = camera_of(request);
  const auto [x, y] = numbers<2>(request, "pixel");
  const Vec3d ray{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1};
  const std::optional<Vec3d> point =
      pick(queue_.run([](Engine& engine) { return engine.splats(); }), sky, camera.position(),
           ray * camera.rotation, 1 / camera.fx);
  return {page_text(point ? nlohmann::json(list_of(*point)) : nullptr), kJson};
}

Reply Pictures::render(const Request& request, const View& view) const {
  const std::string_view layer = field(request.query, "layer");
  if (layer == "depth") return depth(queue_, view.camera);
  if (layer != "colour" && layer != "error")
    throw Refusal(400, "layer takes colour, depth or error.");
  Facts facts;
  const Image image =
      timed(queue_, facts, [&](Engine& engine) { return engine.render(view.camera, background_); });
  const auto [error, psnr] = compare(image, view, background_);
  facts.psnr = psnr;
  if (layer == "colour") return jpeg(to_photo(image), kStill, facts);
  facts.range = error.range;
  return jpeg(error.picture, kStill, facts);
}

Reply Pictures::photo(const View& view) const {
  Photo opaque = *view.pixels().photo;
  for (Rgba8& pixel : opaque.pixels) pixel = to_rgba8(composite(pixel, background_));
  return jpeg(opaque, kStill, {});
}

}  // namespace splat::viewer
