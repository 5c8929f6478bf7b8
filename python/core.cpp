// splat._core, and the values that cross into it.
#include <algorithm>

#include "api/internals.h"
#include "binding.h"
#include "raster/differentiable.h"

namespace splat::v1 {

nb::object text_of(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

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

nb::dict dict_of(const Scores& scores) {
  const auto of_figures = [](const Figures& figures) {
    nb::dict all;
    all["psnr"] = figures.psnr;
    all["ssim"] = figures.ssim;
    all["psnr_predicted"] = figures.psnr_predicted;
    all["psnr_corrected"] = figures.psnr_corrected;
    all["lpips"] = figures.lpips;
    return all;
  };
  const auto of_view = [&](const ViewScore& view) {
    nb::dict all = of_figures(view);
    all["name"] = text_of(view.name);
    return all;
  };
  nb::list views;
  for (const ViewScore& view : scores.views) views.append(of_view(view));
  nb::dict all = of_figures(scores);
  all["views"] = views;
  all["worst"] = of_view(scores.worst);
  all["predictor"] = text_of(scores.predictor);
  if (scores.aligned) all["aligned"] = dict_of(*scores.aligned);
  return all;
}

Options options_of(nb::handle object) {
  const auto method = [object](const char* name) {
    return [object, name](const std::string& text) {
      const nb::gil_scoped_acquire gil;
      object.attr(name)(text_of(text));
    };
  };
  const auto poll = [] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  return {field<std::map<std::string, std::string>>(object, "settings"),
          field<std::optional<Path>>(object, "config").value_or(""),
          method("warn"),
          poll,
          method("note"),
          method("serving")};
}

namespace {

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

void bind_all(nb::module_& module) {
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_error);
  module.def("check_camera", [](nb::handle camera) { checked(camera_of(camera)); });
  bind_dataset(module);
  bind_models(module);
  bind_training(module);
  bind_jobs(module);
  bind_rasteriser(module);
}

}  // namespace
}  // namespace splat::v1

NB_MODULE(_core, module) { splat::v1::bind_all(module); }
