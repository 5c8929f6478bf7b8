#include <bit>
#include <mutex>

#include "api/internals.h"
#include "binding.h"
#include "raster/differentiable.h"

namespace splat::v1 {
namespace {

// A Differentiable for arrays that come through DLPack. Any threads may share it.
class Rasteriser {
 public:
  template <class Float>
  using Tensor = nb::ndarray<Float, nb::c_contig>;
  template <class Float>
  using Tensors = std::array<Tensor<Float>, kArrayNames.size()>;
  template <class Float>
  using Layers = std::array<std::optional<Tensor<Float>>, kCallerLayers>;

  // A negative card is the CPU.
  explicit Rasteriser(int card)
      : card_(card),
        inner_(make_differentiable(card < 0 ? EngineKind::cpu : EngineKind::cuda, card)) {}

  uint64_t forward(const Tensors<const float>& splats, nb::handle view, const Layers<float>& layers,
                   const std::optional<Tensor<float>>& radii, uintptr_t stream) {
    const RenderInput input = input_of(splats, view);
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    return inner_->forward(input, {spans_of(layers), span_of(radii)}, std::bit_cast<void*>(stream));
  }

  void backward(uint64_t ticket, const Tensors<const float>& splats, nb::handle view,
                const Layers<const float>& given, const Tensors<float>& gradients,
                const std::optional<Tensor<float>>& screen, uintptr_t stream) {
    const RenderInput input = input_of(splats, view);
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    inner_->backward(ticket, input, spans_of(given), {spans_of(gradients), span_of(screen)},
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
  std::span<Float> span_of(const std::optional<Tensor<Float>>& tensor) const {
    return tensor ? span_of(*tensor) : std::span<Float>();
  }
  template <class Item, size_t kCount>
  auto spans_of(const std::array<Item, kCount>& tensors) const
      -> std::array<decltype(span_of(tensors[0])), kCount> {
    return std::apply([&](const auto&... each) { return std::array{span_of(each)...}; }, tensors);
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

}  // namespace

void bind_rasteriser(nb::module_& module) {
  // Without noconvert, a result could be written to a temporary copy.
  const auto exact = nb::arg().noconvert();
  const auto optional = nb::arg().noconvert().none();
  nb::class_<Rasteriser>(module, "Rasteriser")
      .def(nb::init<int>())
      .def("forward", &Rasteriser::forward, exact, exact, exact, optional, exact)
      .def("backward", &Rasteriser::backward, exact, exact, exact, exact, exact, optional, exact);
}

}  // namespace splat::v1
