#include "mesh/colouring.h"

#include "base/parallel.h"
#include "base/threads.h"
#include "data/downscale.h"
#include "model/region.h"

namespace splat::mesh {
namespace {

constexpr size_t kClusterVertices = 256;

struct Tint {
  Vec3f sum{};
  float weight = 0;
};

class Painter {
 public:
  Painter(const View& view, const DepthView& depths, const Response& response)
      : witness_(depths.witness<float>()),
        photo_(downscale(Pixels{view.pixels().photo, nullptr}, depths.reduction).photo),
        recording_(response.predict(view)) {}

  [[nodiscard]] bool may_see(const Ball& ball) const {
    return witness_.may_see(ball.centre.as<float>(), static_cast<float>(ball.radius));
  }

  void paint(Vec3f position, Vec3f normal, float voxel, Tint& tint) const {
    constexpr float kTolerance = 2;  // In voxels, or in pixels if they are larger.
    constexpr float kLeastFacing = 0.1F;
    const Pinhole<float>& camera = witness_.camera;
    const Vec3f point = camera.from_world(position);
    const Footing<float> footing = witness_.footing_of(point);
    if (footing.first < 0) return;
    const float facing =
        greater(-dot(camera.rotation * normal, point) / length(point), kLeastFacing);
    const float pixel = point.z / camera.fx;
    const float reach = kTolerance * greater(voxel, pixel) / greater(facing, 0.3F);
    Tint own;
    for (const int down : {0, 1}) {
      for (const int right : {0, 1}) {
        const int place = footing.first + down * camera.width + right;
        const float depth = witness_.depths[place];
        if (!(depth > 0 && abs(depth - point.z) < reach)) continue;
        const Rgba8 value = photo_->pixels[place];
        const float share = (right == 0 ? 1 - footing.right : footing.right) *
                            (down == 0 ? 1 - footing.down : footing.down);
        own.sum += share * composite(value, Vec3f{});
        own.weight += share * static_cast<float>(value.a) / 255;
      }
    }
    if (own.weight == 0) return;
    const float sharpness = facing * voxel / pixel;
    const float weight = sharpness * sharpness * sharpness * sharpness;
    tint.sum +=
        weight * (undoing_at(footing.first % camera.width, footing.first / camera.width) * own.sum);
    tint.weight += weight * own.weight;
  }

 private:
  // Every image stage is a factor.
  [[nodiscard]] Vec3f undoing_at(int x, int y) const {
    constexpr float kLeastGain = 0.05F;
    if (recording_.stages == 0) return {1, 1, 1};
    const Pixel<float> at = pixel_at(x, y, witness_.camera, Vec3f{}, 255.0F, Vec3f{}, false);
    const auto [r, g, b] = stages_forward(recording_.stages, recording_.values, Vec3f{1, 1, 1}, at);
    return {1 / greater(r, kLeastGain), 1 / greater(g, kLeastGain), 1 / greater(b, kLeastGain)};
  }

  Witness<float> witness_;
  std::shared_ptr<const Photo> photo_;
  Prediction recording_;
};

Ball ball_around(std::span<const Vec3f> points) {
  Ball ball{points[points.size() / 2].as<double>(), 0};
  for (const Vec3f point : points)
    ball.radius = greater(ball.radius, length(point.as<double>() - ball.centre));
  return ball;
}

// A ring of faces at a time.
void spread_tints(const Mesh& mesh, std::vector<Tint>& tints) {
  constexpr int kMostRings = 200;
  const auto is_bare = [&](uint32_t vertex) { return tints[vertex].weight == 0; };
  std::vector<Face> open;
  std::ranges::copy_if(mesh.faces, std::back_inserter(open),
                       [&](const Face& face) { return std::ranges::any_of(face, is_bare); });
  for (int ring = 0; ring < kMostRings; ++ring) {
    std::vector<std::pair<uint32_t, Vec3f>> gifts;
    for (const Face& face : open) {
      const auto* giver = std::ranges::find_if_not(face, is_bare);
      if (giver == face.end()) continue;
      for (const uint32_t vertex : face) {
        if (is_bare(vertex))
          gifts.emplace_back(vertex, (1 / tints[*giver].weight) * tints[*giver].sum);
      }
    }
    if (gifts.empty()) return;
    for (const auto& [vertex, colour] : gifts)
      tints[vertex] = {tints[vertex].sum + colour, tints[vertex].weight + 1};
    std::erase_if(open, [&](const Face& face) { return std::ranges::none_of(face, is_bare); });
  }
}

}  // namespace

void colour(Mesh& mesh, std::span<const View> views, std::span<const DepthView> depths,
            const Response& response, float voxel, const std::function<void(size_t)>& starting) {
  const size_t count = mesh.positions.size();
  const std::vector<Vec3f> normals = normals_of(mesh);
  const auto end_of = [&](size_t cluster) {
    return lesser((cluster + 1) * kClusterVertices, count);
  };
  std::vector<Ball> clusters(divide_up(count, kClusterVertices));
  parallel_each(clusters.size(), [&](size_t i) {
    clusters[i] =
        ball_around({&mesh.positions[i * kClusterVertices], mesh.positions.data() + end_of(i)});
  });

  std::vector<Tint> tints(count);
  const auto batch = static_cast<size_t>(lesser(thread_count(), 16));
  for (size_t first = 0; first < views.size(); first += batch) {
    starting(first);
    std::vector<std::optional<Painter>> painters(lesser(batch, views.size() - first));
    parallel_each(painters.size(), [&](size_t i) {
      painters[i].emplace(views[first + i], depths[first + i], response);
    });
    parallel_each(clusters.size(), [&](size_t cluster) {
      for (const std::optional<Painter>& painter : painters) {
        if (!painter || !painter->may_see(clusters[cluster])) continue;
        for (size_t i = cluster * kClusterVertices; i < end_of(cluster); ++i)
          painter->paint(mesh.positions[i], normals[i], voxel, tints[i]);
      }
    });
  }
  spread_tints(mesh, tints);
  mesh.colours.resize(count);
  parallel_each(count, kSplatGrain, [&](size_t i) {
    const auto& [sum, weight] = tints[i];
    const Rgba8 bytes = to_rgba8(weight > 0 ? (1 / weight) * sum : Vec3f{0.5F, 0.5F, 0.5F});
    mesh.colours[i] = {bytes.r, bytes.g, bytes.b};
  });
}

}  // namespace splat::mesh
