#include "binding.h"

namespace splat::v1 {
namespace {

std::vector<View> views_in(const nb::list& objects) {
  std::vector<View> views;
  for (const nb::handle view : objects) {
    views.push_back({field<std::string>(view, "name"), camera_of(view.attr("camera")),
                     values_in<uint8_t>(view.attr("photo")),
                     values_in<uint8_t>(view.attr("mask"))});
  }
  return views;
}

nb::list list_views(const nb::pointer_and_handle<Dataset>& dataset, int split) {
  const auto shared = [&](std::span<const uint8_t> bytes) {
    return nb::ndarray<nb::numpy, const uint8_t>(bytes.data(), {bytes.size()}, dataset.h);
  };
  nb::list views;
  for (const auto& [name, c, rgba, mask] :
       without_gil([&] { return dataset.p->views(static_cast<Split>(split)); })) {
    views.append(nb::make_tuple(text_of(name), lens_of(c), c.world_to_camera, shared(rgba),
                                mask.empty() ? nb::none() : nb::cast(shared(mask))));
  }
  return views;
}

// Points cross as rows of a position and a colour.
constexpr size_t kPointValues = sizeof(Point) / sizeof(Point::position[0]);

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def("size", [](const Dataset& dataset,
                      int split) { return dataset.size(static_cast<Split>(split)); })
      .def("views", list_views)
      .def("points", [](const Dataset& dataset) {
        const std::vector<Point> points = dataset.points();
        const auto* first = reinterpret_cast<const float*>(points.data());
        return array_of({first, first + points.size() * kPointValues});
      });
  module.def("make_dataset", [](const nb::list& train, const nb::list& test, nb::handle points) {
    const std::span rows = values_in<float>(points);
    return without_gil([&, train = views_in(train), test = views_in(test)] {
      return Dataset(train, test,
                     {reinterpret_cast<const Point*>(rows.data()), rows.size() / kPointValues});
    });
  });
  module.def("load_dataset", [](const Path& path, nb::handle options) {
    return without_gil([&, options = options_of(options)] { return Dataset(path, options); });
  });
}

}  // namespace splat::v1
