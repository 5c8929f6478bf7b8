#include "viewer/viewer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "run/orbit.h"
#include "viewer/messages.h"
#include "viewer/page_files.h"

namespace splat::viewer {
namespace {

auto splits_of(const Dataset& dataset) {
  return std::array{std::pair{"train", &dataset.train}, std::pair{"val", &dataset.val},
                    std::pair{"test", &dataset.test}};
}

std::vector<PhotoEntry> entries_of(const Dataset& dataset) {
  std::vector<PhotoEntry> entries;
  if (dataset.train.empty()) return entries;
  const Scenery scenery(dataset.points);
  const Layout layout = layout_of(dataset.train, scenery);
  for (const auto& [split, views] : splits_of(dataset)) {
    for (const View& view : *views)
      entries.push_back({view.name, split, pose_at(view.camera, layout, scenery)});
  }
  return entries;
}

}  // namespace

Viewer::Viewer(std::unique_ptr<Server> server, Scene scene, Status status)
    : scene_(std::move(scene)),
      description_(scene_json(scene_.staging, scene_.device, entries_of(scene_.dataset))),
      watch_(queue_, std::move(status)),
      server_(std::move(server)) {
  server_->start([this](const Request& request) { return answer(request); });
}

void Viewer::serve(Engine& engine, const std::function<bool()>& stop) {
  while (!stop()) queue_.serve(engine, kPatience);
}

Reply Viewer::answer(const Request& request) {
  if (request.method == "POST") return steer(request);
  if (request.method != "GET") throw Refusal(405, "Only GET and POST are answered.");
  const std::string& path = request.path;
  if (path == "/frame") return pictures_.frame(request);
  if (path == "/render") return pictures_.render(request, view_of(request));
  if (path == "/photo") return pictures_.photo(view_of(request));
  if (path == "/download") return download(request);
  if (path == "/scene") return {description_, kJson};
  if (path == "/poses") return {"null", kJson};  // The lobby has closed.
  if (path == "/status") {
    const int from = whole_number(request, "from", 0, std::numeric_limits<int>::max());
    return {status_json(watch_.status(from)), kJson};
  }
  return page_file(path, server_->token());
}

Reply Viewer::steer(const Request& request) {
  if (request.path == "/save") {
    return {fmt::format("Saved a checkpoint at step {}.", watch_.save())};
  }
  const bool pause = request.path == "/pause";
  if (!pause && request.path != "/resume") throw Refusal(404, "There is no such action.");
  watch_.pause(pause);
  return {pause ? "Paused." : "Resumed."};
}

Reply Viewer::download(const Request& request) {
  const std::string_view format = field(request.query, "format");
  if (std::ranges::count(model_endings(), format) == 0) {
    throw Refusal(400, fmt::format("format takes {}.", fmt::join(model_endings(), ", ")));
  }
  const std::scoped_lock lock(downloading_);
  Encoded file = encode_model(queue_.run([](Engine& engine) { return engine.splats(); }), format,
                              scene_.staging);
  return {std::move(file.bytes), "application/octet-stream",
          facts_json({.warnings = file.warnings})};
}

View Viewer::view_of(const Request& request) {
  auto index =
      static_cast<size_t>(whole_number(request, "index", 0, std::numeric_limits<int>::max()));
  const std::scoped_lock lock(decoding_);
  if (scene_.decode) {
    scene_.dataset = scene_.decode();
    scene_.decode = nullptr;
  }
  for (const auto& [split, views] : splits_of(scene_.dataset)) {
    if (index < views->size()) return (*views)[index];
    index -= views->size();
  }
  throw Refusal(404, "There is no such photo.");
}

}  // namespace splat::viewer
