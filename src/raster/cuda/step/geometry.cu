// The layers other than the colour, and the gradient of the pose. A thread per splat.
#include "raster/cuda/step/pipeline.cuh"

namespace splat::cuda {
namespace {

struct SplatsInView {
  Table parameters;
  const TileBox* boxes;
  Sums sums;
  SurfaceGradient<float>* surface;  // Null if only the colour is drawn.

  explicit SplatsInView(Pipeline& pipeline)
      : parameters(pipeline.store.tables().parameters),
        boxes(pipeline.projected().boxes),
        sums(pipeline.sums()),
        surface(pipeline.surface()) {}

  [[nodiscard]] __device__ bool shows(Context context, uint32_t splat) const {
    return splat < context.frame().splats && !context.overflowed() && boxes[splat].width > 0;
  }
};

__global__ void recolour_sprites(Context context, Table parameters, Projected from, Projected to,
                                 int layer) {
  const Frame& frame = context.frame();
  if (thread() >= frame.splats || from.boxes[thread()].width == 0) return;
  const Geometry<float> splat = geometry_of(load_core(parameters.row(thread())));
  to.store(thread(), {from.ellipse(thread()), colour_in_layer(layer, splat, frame.camera)});
}

__global__ void take_layer_sums(Context context, SplatsInView in, int layer, bool is_first) {
  const Frame& frame = context.frame();
  if (!in.shows(context, thread())) return;
  SurfaceGradient<float> total = is_first ? SurfaceGradient<float>{} : in.surface[thread()];
  if (const BlendSums<float> sums = in.sums.take(thread(), frame.mean_factor()); sums.weight > 0) {
    layer_backward(layer, geometry_of(load_core(in.parameters.row(thread()))), frame.camera,
                   frame.antialiased, sums, total);
  }
  in.surface[thread()] = total;
}

__global__ void sum_poses(Context context, SplatsInView in) {
  const Frame& frame = context.frame();
  PoseGradient<float> share{};
  if (in.shows(context, thread())) {
    if (const BlendSums<float> sums = in.sums.read(thread(), 1); sums.weight > 0) {
      const Geometry<float> splat = geometry_of(load_core(in.parameters.row(thread())));
      const Conic<float> conic = project(splat, frame.camera, false).conic;
      share =
          pose_backward(splat, frame.camera,
                        project_backward(splat, frame.camera, fragment_alpha_backward(conic, sums),
                                         frame.antialiased));
      if (in.surface != nullptr) {
        const auto [turn, shift] =
            pose_backward(splat, frame.camera, in.surface[thread()].geometry);
        share.turn += (1 / frame.mean_factor()) * turn;
        share.shift += (1 / frame.mean_factor()) * shift;
      }
    }
  }
  add_to_totals(context, kTurnTotals, share.turn, share.shift);
}

__global__ void find_screen_gradients(Context context, SplatsInView in,
                                      ScreenGradient<float>* out) {
  const Frame& frame = context.frame();
  if (thread() >= frame.splats) return;
  out[thread()] = {};
  if (!in.shows(context, thread())) return;
  const BlendSums<float> sums = in.sums.read(thread(), frame.mean_factor());
  if (sums.weight <= 0) return;
  out[thread()] = screen_gradient(
      geometry_of(load_core(in.parameters.row(thread()))), frame.camera, frame.antialiased, sums,
      in.surface != nullptr ? in.surface[thread()] : SurfaceGradient<float>{});
}

}  // namespace

void Pipeline::blend(int layer) {
  if (layer != kColourLayer) {
    launch(recolour_sprites, cover(store.capacity()), store.tables().parameters,
           projected(kColourLayer), projected(layer), layer);
  }
  run_on(layer, "forward");
}

void Pipeline::blend_backward(int layer) {
  run_on(layer, "backward");
  if (layer == kColourLayer) return;
  launch(take_layer_sums, cover(store.capacity()), SplatsInView(*this), layer,
         recipe.layers < bit(layer + 1));
}

void Pipeline::sum_pose_gradient() {
  if (screen_gradients != nullptr) {
    launch(find_screen_gradients, cover(store.capacity()), SplatsInView(*this), screen_gradients);
  } else {
    launch(sum_poses, cover(store.capacity()), SplatsInView(*this));
  }
}

}  // namespace splat::cuda
