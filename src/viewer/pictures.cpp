#include "viewer/pictures.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "formats/html/html.h"
#include "formats/images/codecs.h"
#include "mesh/drawing.h"
#include "scene/orbit.h"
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

Reply depth(EngineQueue& queue, const Camera& camera, Facts facts = {}) {
  const FalseColour shown = depth_picture(
      timed(queue, facts, [&](Engine& engine) { return engine.render_depth(camera); }));
  facts.range = shown.range;
  return jpeg(shown.picture, kMoving, facts);
}

std::optional<Vec3d> drawn_at(EngineQueue& queue, const Camera& camera, double x, double y,
                              Vec3d ray) {
  constexpr float kLeastCover = 0.3F;
  if (x < 0 || y < 0 || x >= camera.width || y >= camera.height) return std::nullopt;
  const DepthMap map = queue.run([&](Engine& engine) { return engine.render_depth(camera); });
  const int column = static_cast<int>(x);
  const int row = static_cast<int>(y);
  if (map.alpha.at(column, row) < kLeastCover) return std::nullopt;
  return camera.position() + double{map.depth.at(column, row)} * ray;
}

}  // namespace

int whole_number(const Request& request, std::string_view name, int low, int high) {
  const std::optional<int> value = parse_number<int>(field(request.query, name));
  if (value && low <= *value && *value <= high) return *value;
  throw Refusal(400, fmt::format("{} takes a whole number from {} to {}.", name, low, high));
}

std::unique_lock<std::mutex> Pictures::settle(const Camera& camera) const {
  return streamer_ != nullptr ? streamer_->settle(camera) : std::unique_lock<std::mutex>();
}

Reply Pictures::frame(const Request& request) const {
  const Camera camera = camera_of(request);
  const std::string_view layer = field(request.query, "layer");
  if (layer != "colour" && layer != "depth")
    throw Refusal(400, "layer takes colour, depth or mesh.");
  const bool is_screenshot = field(request.query, "format") == "png";
  const auto settled = is_screenshot ? settle(camera) : std::unique_lock<std::mutex>();
  Facts facts;
  if (streamer_ != nullptr && !is_screenshot) {
    const Streamer::Progress progress = streamer_->look(camera);
    facts.splats = progress.splats;
    facts.is_refining = progress.is_refining;
    if (!progress.failure.empty()) facts.warnings = {progress.failure};
  }
  if (layer == "depth") return depth(queue_, camera, facts);
  const Photo picture = timed(
      queue_, facts, [&](Engine& engine) { return engine.render_photo(camera, background_); });
  if (is_screenshot) return {encode_png(picture), "image/png"};
  return jpeg(picture, kMoving, facts);
}

Reply Pictures::mesh_frame(const Request& request, MeshLayer& layer) const {
  const Camera camera = camera_of(request);
  const auto [mesh, done] = layer.now();
  Facts facts;
  if (!mesh) {
    facts.meshing = done;
    return jpeg(timed(queue_, facts,
                      [&](Engine& engine) { return engine.render_photo(camera, background_); }),
                kMoving, facts);
  }
  facts.faces = mesh->faces.size();
  return jpeg(mesh::draw(*mesh, camera, background_), kMoving, facts);
}

Reply Pictures::point(const Request& request, SkyMark sky, Editor* editor) const {
  const Camera camera = camera_of(request);
  const auto [x, y] = numbers<2>(request, "pixel");
  const Vec3d ray =
      Vec3d{(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1} * camera.rotation;
  std::optional<Vec3d> point = editor != nullptr
                                   ? editor->pick(camera.position(), ray, 1 / camera.fx)
                                   : drawn_at(queue_, camera, x, y, ray);
  if (editor == nullptr && point && sky.holds(point->as<float>())) point.reset();
  return {page_text(point ? nlohmann::json(list_of(*point)) : nullptr), kJson};
}

Reply Pictures::render(const Request& request, const View& view) const {
  const std::string_view layer = field(request.query, "layer");
  const auto settled = settle(view.camera);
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
