// What the parts of splat._core share. The package checks shapes and types before they arrive here;
// see _core.pyi.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "splat/v1.h"

namespace nb = nanobind;

namespace splat::v1 {

template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
using Path = std::filesystem::path;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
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

// Names come from users' files, and need not be UTF-8.
nb::object text_of(const std::string& text);
// Arrays leave flat, and the package shapes them.
nb::object array_of(std::vector<float> values);
Camera camera_of(nb::handle object);
nb::tuple lens_of(const Camera& c);
Model model_of(nb::handle object);
nb::tuple tuple_of(Model model);
// With the keys of `eval --json`.
nb::dict dict_of(const Scores& scores);
// Valid during the call that `object` was passed to.
Options options_of(nb::handle object);

// Reads a job's members from a function's arguments. None leaves one as it is.
struct Keywords {
  nb::dict given;

  template <class T>
  const Keywords& operator()(const char* name, T& member) const {
    const nb::object value = given[name];
    if (value.is_none() || nb::try_cast(value, member)) return *this;
    const nb::object text = nb::str("{} cannot be {!r}").format(name, value);
    throw nb::type_error(nb::str(text).c_str());
  }
};

void bind_dataset(nb::module_& module);
void bind_models(nb::module_& module);
void bind_training(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_rasteriser(nb::module_& module);

}  // namespace splat::v1
