// splat._core. The package checks shapes and types before they arrive here; see _core.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "api/internals.h"
#include "raster/differentiable.h"

namespace nb = nanobind;

namespace splat::v1 {
namespace {

template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
using Path = std::filesystem::path;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

// Names come from users' files, and need not be UTF-8.
nb::object text_of(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

template <class T>
T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

// Valid while `object` keeps the array.
template <class T>
std::span<const T> values_in(nb::handle object) {
  if (object.is_none()) return {};
  const auto array = nb::cast<HostArray<T>>(object, /*convert=*/false);
  return {array.data(), array.size()};
}

// Arrays leave flat, and the package shapes them.
nb::object array_of(std::vector<float> values) {
  auto* kept = new std::vector(std::move(values));
  const nb::capsule owner(kept,
                          [](void* data) noexcept { delete static_cast<decltype(kept)>(data); });
  return nb::cast(nb::ndarray<nb::numpy, float>(kept->data(), {kept->size()}, owner));
}

Camera camera_of(nb::handle object) {
  Camera camera{field<int>(object, "width"), field<int>(object, "height"),
                field<double>(object, "fx"), field<double>(object, "fy"),
                field<double>(object, "cx"), field<double>(object, "cy")};
  const std::span matrix = values_in<double>(object.attr("world_to_camera"));
  if (matrix.size() != 16) throw UsageError("world_to_camera must have the shape (4, 4)");
  std::ranges::copy(matrix, camera.world_to_camera.begin());
  return camera;
}

Model model_of(nb::handle object) {
  const auto copy = [&](size_t i) {
    const std::span values = values_in<float>(object.attr(kArrayNames[i]));
    return std::vector(values.begin(), values.end());
  };
  return {copy(0),
          copy(1),
          copy(2),
          copy(3),
          copy(4),
          field<int>(object, "sh_degree"),
          field<bool>(object, "antialiased"),
          field<std::string>(object, "background"),
          field<std::array<double, 3>>(object, "origin"),
          field<std::string>(object, "history")};
}

nb::tuple tuple_of(Model model) {
  return nb::make_tuple(array_of(std::move(model.means)), array_of(std::move(model.log_scales)),
                        array_of(std::move(model.rotations)),
                        array_of(std::move(model.opacity_logits)), array_of(std::move(model.sh)),
                        model.sh_degree, model.antialiased, model.background, model.origin,
                        model.history);
}

nb::tuple lens_of(const Camera& c) {
  return nb::make_tuple(c.width, c.height, c.fx, c.fy, c.cx, c.cy);
}

nb::tuple tuple_of(const Scores& scores) {
  nb::list views;
  for (const ViewScore& view : scores.views) {
    views.append(nb::make_tuple(text_of(view.name), view.psnr, view.ssim));
  }
  return nb::make_tuple(scores.psnr, scores.ssim, views);
}

// Valid during the call that `object` was passed to.
Options options_of(nb::handle object) {
  return {.settings = field<std::map<std::string, std::string>>(object, "settings"),
          .config = field<std::optional<Path>>(object, "config").value_or(""),
          .warn =
              [object](const std::string& text) {
                const nb::gil_scoped_acquire gil;
                object.attr("warn")(text_of(text));
              },
          .poll =
              [] {
                const nb::gil_scoped_acquire gil;
                if (PyErr_CheckSignals() != 0) throw nb::python_error();
              }};
}

void raise_error(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, const Error& error) {
    PyErr_SetObject(nb::module_::import_("splat._errors").attr(type).ptr(),
                    text_of(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const FileError& error) {
    raise("FileError", error);
  } catch (const Error& error) {
    raise("Error", error);
  } catch (const std::filesystem::filesystem_error& error) {
    raise("FileError", FileError(error.path1(), error.code().message()));
  }
}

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
  for (const auto& [name, c, rgba, mask] : dataset.p->views(static_cast<Split>(split))) {
    views.append(nb::make_tuple(text_of(name), lens_of(c), c.world_to_camera, shared(rgba),
                                mask.empty() ? nb::none() : nb::cast(shared(mask))));
  }
  return views;
}

// Points cross as rows of a position and a colour.
constexpr size_t kPointValues = sizeof(Point) / sizeof(Point::position[0]);

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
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
  module.def("write_sample",
             [](const Path& folder) { without_gil([&] { write_sample(folder); }); });
}

nb::tuple run_training(const Dataset& dataset, nb::handle options, nb::handle callback) {
  // The first Ctrl-C ends the run as the callback can, so that its model is kept.
  nb::object interrupt = nb::none();
  const auto unless_interrupted = [&interrupt](const auto& call) {
    try {
      return call() && interrupt.is_none();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_KeyboardInterrupt) || !interrupt.is_none()) throw;
      interrupt = nb::borrow(error.value());
      return false;
    }
  };
  Options watched = options_of(options);
  watched.poll = [&, poll = watched.poll] {
    const nb::gil_scoped_acquire gil;
    unless_interrupted([&] {
      poll();
      return true;
    });
  };
  const auto report = [&](const Progress& now) {
    const nb::gil_scoped_acquire gil;
    // Python may keep this function. It holds the GIL, so training cannot go on while it runs.
    const auto fetch = std::make_shared<std::function<Model()>>(now.model);
    const nb::object model = nb::cpp_function([fetch = std::weak_ptr(fetch)]() -> nb::object {
      if (const auto live = fetch.lock()) return tuple_of((*live)());
      return nb::none();
    });
    return unless_interrupted([&] {
      return nb::cast<bool>(
          callback(now.step, now.splats, now.fraction, now.seconds, now.loss, now.psnr, model));
    });
  };
  Trained trained = without_gil([&] { return train(dataset, watched, report); });
  nb::list refined;
  for (const auto& [name, c, gain] : trained.refined) {
    refined.append(nb::make_tuple(text_of(name), lens_of(c), c.world_to_camera, gain));
  }
  return nb::make_tuple(tuple_of(std::move(trained.model)),
                        trained.scores ? nb::object(tuple_of(*trained.scores)) : nb::none(),
                        trained.finished, trained.steps, trained.train_seconds, trained.device,
                        trained.config, refined, interrupt);
}

void bind_work(nb::module_& module) {
  module.def("load_model", [](const Path& path, nb::handle options) {
    return tuple_of(
        without_gil([&, warn = options_of(options).warn] { return load_model(path, warn); }));
  });
  module.def("save_model", [](const Path& path, nb::handle model, nb::handle options) {
    without_gil([&, model = model_of(model), warn = options_of(options).warn] {
      save_model(path, model, warn);
    });
  });
  module.def("train", run_training);
  module.def(
      "evaluate", [](nb::handle model, const Dataset& dataset, nb::handle options, int split) {
        return tuple_of(without_gil([&, model = model_of(model), options = options_of(options)] {
          return evaluate(model, dataset, options,
                          split < 0 ? std::nullopt : std::optional(static_cast<Split>(split)));
        }));
      });
  module.def("bench", [](nb::handle model, const Dataset& dataset, nb::handle options,
                         const std::string& against) {
    return without_gil([&, model = model_of(model), options = options_of(options)] {
      return bench_json(model, dataset, options, against);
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

// A Differentiable for arrays that come through DLPack. Any threads may share it.
class Rasteriser {
 public:
  template <class Float>
  using Tensor = nb::ndarray<Float, nb::c_contig>;
  template <class Float>
  using Tensors = std::array<Tensor<Float>, kArrayNames.size()>;

  // A negative card is the CPU.
  explicit Rasteriser(int card)
      : card_(card),
        inner_(make_differentiable(card < 0 ? EngineKind::cpu : EngineKind::cuda, card)) {}

  uint64_t forward(const Tensors<const float>& splats, nb::handle view, const Tensor<float>& image,
                   uintptr_t stream) {
    const RenderInput input = input_of(splats, view);
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    return inner_->forward(input, span_of(image), std::bit_cast<void*>(stream));
  }

  void backward(uint64_t ticket, const Tensors<const float>& splats, nb::handle view,
                const Tensor<const float>& grad_image, const Tensors<float>& gradients,
                uintptr_t stream) {
    const RenderInput input = input_of(splats, view);
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    inner_->backward(ticket, input, span_of(grad_image), spans_of(gradients),
                     std::bit_cast<void*>(stream));
  }

 private:
  template <class Float>
  std::span<Float> span_of(const Tensor<Float>& tensor) const {
    const int type = tensor.device_type();
    const bool here = card_ < 0
                          ? type == nb::device::cpu::value || type == nb::device::cuda_host::value
                          : type == nb::device::cuda::value && tensor.device_id() == card_;
    if (!here) throw UsageError("the tensors must all be on one device");
    return {tensor.data(), tensor.size()};
  }
  template <class Float>
  SplatArrays<Float> spans_of(const Tensors<Float>& tensors) const {
    SplatArrays<Float> spans;
    for (size_t i = 0; i < spans.size(); ++i) spans[i] = span_of(tensors[i]);
    return spans;
  }
  RenderInput input_of(const Tensors<const float>& splats, nb::handle view) const {
    const auto [red, green, blue] = field<std::array<float, 3>>(view, "background");
    return {spans_of(splats),
            field<int>(view, "sh_degree"),
            field<bool>(view, "antialiased"),
            checked(camera_of(view.attr("camera"))),
            {red, green, blue}};
  }

  int card_;
  std::unique_ptr<Differentiable> inner_;
  std::mutex mutex_;
};

void bind_all(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_error);
  module.def("check_camera", [](nb::handle camera) { checked(camera_of(camera)); });
  bind_dataset(module);
  bind_work(module);
  // Without noconvert, a result could be written to a temporary copy.
  const auto exact = nb::arg().noconvert();
  nb::class_<Rasteriser>(module, "Rasteriser")
      .def(nb::init<int>())
      .def("forward", &Rasteriser::forward, exact, exact, exact, exact)
      .def("backward", &Rasteriser::backward, exact, exact, exact, exact, exact, exact);
}

}  // namespace
}  // namespace splat::v1

NB_MODULE(_core, module) { splat::v1::bind_all(module); }
