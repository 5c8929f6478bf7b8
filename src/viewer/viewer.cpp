#include "viewer/viewer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "scene/keyframes.h"
#include "scene/orbit.h"
#include "viewer/messages.h"
#include "viewer/page_files.h"

namespace splat::viewer {
namespace {

auto splits_of(const Dataset& dataset) {
  return std::array{std::pair{"train", &dataset.train}, std::pair{"val", &dataset.val},
                    std::pair{"test", &dataset.test}};
}

std::vector<PhotoEntry> entries_of(const Dataset& dataset, Vec3d up) {
  std::vector<PhotoEntry> entries;
  if (dataset.train.empty()) return entries;
  const Scenery scenery(dataset.points);
  const Layout layout = layout_of(dataset.train, scenery, up);
  for (const auto& [split, views] : splits_of(dataset)) {
    for (const View& view : *views)
      entries.push_back({view.name, split, pose_at(view.camera, layout, scenery)});
  }
  return entries;
}

// A fault in it is the request's.
template <class Work>
Reply with_body(const Request& request, const Work& work) {
  try {
    return work(JsonReader("the request", request.body));
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    throw Refusal(400, error.what());
  }
}

Reply flight(const JsonReader& body) {
  constexpr double kFramesPerSecond = 30;
  const Keyframes path = read_keyframes(body);
  const int frames = static_cast<int>(std::ceil(kFramesPerSecond * path.seconds));
  const Orbit& first = path.poses.front();
  return {flight_json(keyframe_views(path, frames, 1920, 1080), length(first.eye - first.centre)),
          kJson};
}

}  // namespace

Viewer::Viewer(std::unique_ptr<Server> server, Scene scene, Status status,
               std::optional<Streaming> streaming)
    : scene_(std::move(scene)),
      description_(scene_json(scene_.notes.page, scene_.world, scene_.device, scene_.levels_note,
                              entries_of(scene_.dataset, scene_.notes.page.home.up))),
      watch_(queue_, std::move(status)),
      server_(std::move(server)) {
  if (streaming) pictures_.steer(streamer_.emplace(std::move(*streaming), queue_));
  server_->start([this](const Request& request) { return answer(request); });
}

void Viewer::allow_edits(std::shared_ptr<Editor> editor, Engine& engine, MeshSource source) {
  editor->show_in(engine);
  const std::scoped_lock lock(allowing_);
  mesh_ = std::make_unique<MeshLayer>(editor, std::move(source));
  editor_ = std::move(editor);
}

std::shared_ptr<Editor> Viewer::editor() {
  const std::scoped_lock lock(allowing_);
  return editor_;
}

void Viewer::serve(Engine& engine, const std::function<bool()>& stop) {
  while (!stop()) queue_.serve(engine, kPatience);
}

Reply Viewer::answer(const Request& request) {
  if (request.method == "POST") {
    if (request.path == "/flight") return with_body(request, flight);
    return request.path.starts_with("/edits/") ? edit(request) : steer(request);
  }
  if (request.method != "GET") throw Refusal(405, "Only GET and POST are answered.");
  const std::string& path = request.path;
  if (path == "/frame") return frame(request);
  if (path == "/render") return pictures_.render(request, view_of(request));
  if (path == "/photo") return pictures_.photo(view_of(request));
  if (path == "/point") return pictures_.point(request, scene_.notes.sky, editor().get());
  if (path == "/edits") return {editor() ? editor()->state_json() : "null", kJson};
  if (path == "/download") return download(request);
  if (path == "/scene") return {description_, kJson};
  if (path == "/poses") return {"null", kJson};  // The lobby has closed.
  if (path == "/status") {
    const int from = whole_number(request, "from", 0, std::numeric_limits<int>::max());
    return {status_json(watch_.status(from)), kJson};
  }
  return page_file(path, server_->token());
}

Reply Viewer::frame(const Request& request) {
  if (field(request.query, "layer") != "mesh") return pictures_.frame(request);
  if (streamer_) throw Refusal(409, "This model is too large to mesh here. Use splat mesh.");
  if (!editor()) throw Refusal(409, "A model has a mesh once it is trained.");
  return pictures_.mesh_frame(request, *mesh_);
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

Reply Viewer::edit(const Request& request) {
  const std::shared_ptr<Editor> edits = editor();
  if (streamer_) throw Refusal(409, scene_.levels_note);
  if (!edits) throw Refusal(409, "A model can be edited once it is trained.");
  const std::string& path = request.path;
  return with_body(request, [&](const JsonReader& body) -> Reply {
    if (path == "/edits/preview") return {std::to_string(edits->preview(body, queue_)), kJson};
    if (path == "/edits/add") {
      edits->add(body, queue_);
    } else if (path == "/edits/undo") {
      edits->undo(queue_);
    } else if (path == "/edits/redo") {
      edits->redo(queue_);
    } else {
      throw Refusal(404, "There is no such action.");
    }
    return {edits->state_json(), kJson};
  });
}

Handover Viewer::model_now(bool is_page) {
  if (const std::shared_ptr<Editor> edits = editor()) return edits->result(is_page);
  Splats splats = queue_.run([](Engine& engine) { return engine.splats(); });
  const std::scoped_lock lock(decoding_);
  return {std::move(splats),
          scene_.notes,
          {scene_.world, scene_.notes.page.home, scene_.dataset.train}};
}

Reply Viewer::download(const Request& request) {
  if (streamer_) throw Refusal(409, scene_.levels_note);
  const std::string_view format = field(request.query, "format");
  if (std::ranges::count(download_formats(), format) == 0) {
    throw Refusal(400, fmt::format("format takes {}.", fmt::join(download_formats(), ", ")));
  }
  const std::scoped_lock lock(downloading_);
  Handover model = model_now(format == "html");
  model.notes.as_points = format == kPointsFormat;
  if (format == "html") model.stage_page();
  Encoded file = encode_model(model.splats, format, model.notes);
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
