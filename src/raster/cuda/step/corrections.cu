#include "raster/comparison.h"
#include "raster/cuda/step/corrections.cuh"

namespace splat::cuda {
namespace {

// A thread's pixel.
struct Spot {
  bool inside;
  Rgba8 photo{};
  uint32_t pixel = 0;
  size_t plane;

  __device__ Spot(const Frame& frame, const Canvas& canvas)
      : inside(thread() < static_cast<uint32_t>(frame.camera.width * frame.camera.height)),
        plane(canvas.plane) {
    if (!inside) return;
    photo = frame.photo[thread()];
    const auto place = static_cast<int>(thread());
    pixel = frame.pixel(place % frame.camera.width, place / frame.camera.width);
  }
  [[nodiscard]] __device__ Vec3f load(const float* planes) const {
    return {planes[pixel], planes[plane + pixel], planes[2 * plane + pixel]};
  }
  __device__ void store(float* planes, Vec3f value) const {
    planes[pixel] = value.x;
    planes[plane + pixel] = value.y;
    planes[2 * plane + pixel] = value.z;
  }
};

__device__ __forceinline__ void add_pair(std::array<Word64, 6>& totals, Vec3f a, Vec3f b) {
  add_to_totals<6>(totals.data(), {a.x, a.y, a.z, b.x, b.y, b.z});
}

__global__ void expose_pixels(Context context, Canvas canvas, bool masked) {
  const Frame& frame = context.frame();
  const auto comparison = Comparison<float>::of(masked, frame.objective, frame.step);
  const Spot spot(frame, canvas);
  Vec3f own{};
  if (spot.inside) {
    const Vec3f seen = comparison.forward(spot.load(canvas.colour), spot.photo);
    spot.store(canvas.colour, seen);
    own = seen - comparison.backdrop(spot.photo);
  }
  if (comparison.exposure) {
    add_pair(context.control->outcome.brightness, composite<float>(spot.photo, {}), own);
  }
}

__global__ void expose_pixels_backward(Context context, Canvas canvas, bool masked) {
  const Frame& frame = context.frame();
  const Spot spot(frame, canvas);
  if (!spot.inside) return;
  const auto comparison = Comparison<float>::of(masked, frame.objective, frame.step);
  spot.store(canvas.gradient,
             comparison.backward(spot.load(canvas.colour), spot.photo, spot.load(canvas.gradient)));
}

__global__ void sum_poses(Context context, Table parameters, const TileBox* boxes, Sums all) {
  const Frame& frame = context.frame();
  const uint32_t splat = thread();
  PoseGradient<float> share{};
  if (splat < frame.splats && !context.overflowed() && boxes[splat].width > 0) {
    if (const BlendSums<float> sums = all.read(splat, 1); sums.weight > 0) {
      const Geometry<float> geometry = geometry_of(load_core(parameters.row(splat)));
      const Conic<float> conic = project(geometry, frame.camera, false).conic;
      share =
          pose_backward(geometry, frame.camera,
                        project_backward(geometry, frame.camera,
                                         fragment_alpha_backward(conic, sums), frame.antialiased));
    }
  }
  add_pair(context.control->outcome.pose, share.turn, share.shift);
}

void launch_on_pixels(Pipeline& pipeline, void (*kernel)(Context, Canvas, bool)) {
  if (!pipeline.masked && !pipeline.objective.exposure) return;
  const Canvas canvas = pipeline.canvas();
  pipeline.launch(kernel, cover(canvas.plane), canvas, pipeline.masked);
}

}  // namespace

void adapt_render(Pipeline& pipeline) { launch_on_pixels(pipeline, expose_pixels); }

void adapt_gradient(Pipeline& pipeline) { launch_on_pixels(pipeline, expose_pixels_backward); }

void sum_pose_gradient(Pipeline& pipeline) {
  if (!pipeline.objective.poses) return;
  pipeline.launch(sum_poses, cover(pipeline.store.capacity()), pipeline.store.tables().parameters,
                  pipeline.projected().boxes, pipeline.sums());
}

Feedback feedback_of(const Outcome& outcome, const Frame& frame) {
  const double pixels = static_cast<double>(frame.camera.width) * frame.camera.height;
  const auto mean = [](const Word64* totals, double count) {
    return (1 / count) * Vec3d{total_of(totals[0]), total_of(totals[1]), total_of(totals[2])};
  };
  return {mean(outcome.brightness.data(), pixels),
          mean(&outcome.brightness[3], pixels),
          {mean(outcome.pose.data(), 3 * pixels), mean(&outcome.pose[3], 3 * pixels)}};
}

}  // namespace splat::cuda
