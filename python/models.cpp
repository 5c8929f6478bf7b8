// Models in memory: their files and renders.
#include "binding.h"

namespace splat::v1 {

void bind_models(nb::module_& module) {
  module.def("load_model", [](const Path& path, nb::handle options) {
    return tuple_of(
        without_gil([&, warn = options_of(options).warn] { return load_model(path, warn); }));
  });
  module.def("save_model", [](const Path& path, nb::handle model, nb::handle options) {
    without_gil([&, model = model_of(model), warn = options_of(options).warn] {
      save_model(path, model, warn);
    });
  });

  nb::class_<Renderer>(module, "Renderer")
      .def("render",
           [](const Renderer& renderer, nb::handle camera) {
             return array_of(
                 without_gil([&, camera = camera_of(camera)] { return renderer.render(camera); }));
           })
      .def("depth", [](const Renderer& renderer, nb::handle camera) {
        Depth map = without_gil([&, camera = camera_of(camera)] { return renderer.depth(camera); });
        return nb::make_tuple(array_of(std::move(map.depth)), array_of(std::move(map.alpha)));
      });
  module.def("make_renderer", [](nb::handle model, nb::handle options) {
    return without_gil([model = model_of(model), options = options_of(options)] {
      return Renderer(model, options);
    });
  });
}

}  // namespace splat::v1
