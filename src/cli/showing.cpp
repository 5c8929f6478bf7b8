#include "cli/showing.h"

#include <fmt/format.h>

#include "cli/results.h"
#include "train/run_frame.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

// A run's own files go by the run's name.
std::string title_of(const fs::path& model) {
  fs::path path = run_of(fs::absolute(model).lexically_normal());
  if (!path.has_filename()) path = path.parent_path();
  return fs::is_directory(path) ? path.filename() : path.stem();
}

}  // namespace

Parameter port_parameter() {
  return {"--port",
          fmt::format("The viewer's port, or 0 for any. The default is the first free one from {}.",
                      viewer::kDefaultPort),
          "N"};
}

Parameter host_parameter() {
  return {"--host", "The viewer's address. The default is loopback; any other gets a token.",
          "ADDRESS"};
}

std::unique_ptr<viewer::Server> open_server(const Arguments& arguments) {
  viewer::Address address;
  address.host = arguments.text("--host", address.host);
  if (arguments.has("--port")) address.port = arguments.integer("--port", 0, 0, 65535);
  return std::make_unique<viewer::Server>(address);
}

viewer::Staging staging_of(const fs::path& model, const Settings& settings,
                           const Dataset& dataset) {
  return {title_of(model), viewer::pose_at(dataset.train.front().camera, layout_of(dataset.train)),
          background_of(settings)};
}

viewer::Staging staging_of(const fs::path& model, const Settings& settings, const Splats& splats,
                           std::optional<Vec3d> up) {
  const std::optional<Metrics> run = read_metrics(run_of(model));
  return {title_of(model),
          run ? run->orbit : orbit_of(splats, normalized(up.value_or(Vec3d{0, -1, 0}))),
          background_of(settings)};
}

}  // namespace splat::cli
