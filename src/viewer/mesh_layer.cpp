#include "viewer/mesh_layer.h"

#include "run/inputs.h"
#include "run/meshing.h"

namespace splat::viewer {

MeshLayer::State MeshLayer::now() {
  if (source_.data.empty())
    throw Refusal(409, "A mesh needs the cameras. Start splat view with --data DATA.");
  const std::scoped_lock lock(mutex_);
  if (std::vector<bool> dropped = editor_->dropped(); !making_.valid() || dropped != dropped_) {
    is_unwanted_ = true;
    making_ = {};
    is_unwanted_ = false;
    dropped_ = std::move(dropped);
    done_ = 0;
    making_ = std::async(std::launch::async,
                         [this] { return with_threads(threads_, [this] { return make(); }); });
  }
  if (making_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return {nullptr, done_};
  try {
    return {making_.get(), 1};
  } catch (const Error& error) {
    throw Refusal(409, std::string("There is no mesh: ") + error.what());
  }
}

std::shared_ptr<const Mesh> MeshLayer::make() {
  const auto& [history, data, settings] = source_;
  const Splats& splats = editor_->original_splats();
  Dataset dataset = open_dataset_of(history, data, settings, Decode::on_demand);
  fit_to_model(dataset, splats, history);
  const auto tell = [this](double done, std::string_view /*stage*/) {
    if (is_unwanted_) throw Error("it is no longer wanted");
    done_ = done;
  };
  return std::make_shared<Mesh>(
      mesh::build(*meshing_engine(settings), {.splats = splats,
                                              .sky = history.sky,
                                              .unwanted = dropped_,
                                              .parts = {{{}, dataset.train}},
                                              .response = response_of(dataset, history),
                                              .max_memory = settings.max_memory,
                                              .tell = tell})
          .mesh);
}

}  // namespace splat::viewer
