// meshoptimizer takes one thread, so a large mesh is simplified in runs of faces, side by side.
#include "mesh/simplify.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/parallel.h"

namespace splat::mesh {
namespace {

// Some faces, with only the vertices that they use.
struct Excerpt {
  std::vector<uint32_t> corners;
  std::vector<Vec3f> positions;
  std::vector<uint32_t> originals;

  Excerpt(const Mesh& mesh, std::span<const Face> faces) {
    constexpr uint32_t kFree = UINT32_MAX;
    std::vector<uint32_t> table(std::bit_ceil(3 * faces.size() + 1), kFree);
    corners.reserve(3 * faces.size());
    for (const Face& face : faces) {
      for (const uint32_t vertex : face) {
        size_t slot = (vertex * 0x9e3779b97f4a7c15U >> 32) & (table.size() - 1);
        while (table[slot] != kFree && originals[table[slot]] != vertex)
          slot = (slot + 1) & (table.size() - 1);
        if (table[slot] == kFree) {
          table[slot] = static_cast<uint32_t>(originals.size());
          originals.push_back(vertex);
          positions.push_back(mesh.positions[vertex]);
        }
        corners.push_back(table[slot]);
      }
    }
  }
};

// Leaves about that share of the faces at the start of the span, and gives how many. It stops
// short rather than move the surface by more than `error`.
size_t simplify_run(const Mesh& mesh, std::span<Face> faces, double share, double error,
                    std::span<const char> pinned) {
  if (share >= 1) return faces.size();
  Excerpt part(mesh, faces);
  // The library leaves alone a vertex whose place two others have too. Its own option would lock
  // every border, and those of foliage would then take all the faces.
  for (const uint32_t vertex : part.originals) {
    if (pinned[vertex] != 0) part.positions.insert(part.positions.end(), 2, mesh.positions[vertex]);
  }
  const auto wanted = static_cast<size_t>(share * static_cast<double>(faces.size()));
  const double size =
      meshopt_simplifyScale(&part.positions[0].x, part.positions.size(), sizeof(Vec3f));
  const auto relative = static_cast<float>(lesser(error / size, 1e3));
  const size_t corners = meshopt_simplify(
      part.corners.data(), part.corners.data(), part.corners.size(), &part.positions[0].x,
      part.positions.size(), sizeof(Vec3f), 3 * wanted, relative, 0, nullptr);
  for (size_t i = 0; i < corners; ++i) faces[i / 3][i % 3] = part.originals[part.corners[i]];
  return corners / 3;
}

class Runs {
 public:
  Runs(Mesh& mesh, size_t count) : mesh_(mesh), count_(count) {}

  [[nodiscard]] std::span<Face> at(size_t run) const {
    const size_t all = mesh_.faces.size();
    return {mesh_.faces.data() + run * all / count_, mesh_.faces.data() + (run + 1) * all / count_};
  }

  // Adds the vertices that two runs use.
  [[nodiscard]] std::vector<char> with_shared(std::vector<char> pinned) const {
    std::vector<uint32_t> users(pinned.size());
    for (uint32_t run = 0; run < count_; ++run) {
      for (const Face& face : at(run)) {
        for (const uint32_t vertex : face) {
          const uint32_t last = std::exchange(users[vertex], run + 1);
          if (last != 0 && last != run + 1) pinned[vertex] = 1;
        }
      }
    }
    return pinned;
  }

  // Shares whose mean is the one given, and that go by the pixels that a run's faces could fill.
  [[nodiscard]] std::vector<double> shares(double mean, std::span<const Vec3f> eyes) const {
    std::vector<double> shares(count_);
    parallel_each(count_, [&](size_t run) { shares[run] = pixels_of(at(run), eyes); });
    const double fewest = mean / 8;
    for (int pass = 0; pass < 50; ++pass) {
      const double factor =
          mean * static_cast<double>(count_) / std::reduce(shares.begin(), shares.end());
      for (double& share : shares) share = clamped(factor * share, fewest, 1.0);
    }
    return shares;
  }

  // A run with a smaller share may err by more.
  void simplify(std::span<const double> shares, double error, std::span<const char> pinned) {
    const double mean = std::reduce(shares.begin(), shares.end()) / static_cast<double>(count_);
    std::vector<size_t> kept(count_);
    parallel_each(count_, [&](size_t run) {
      kept[run] =
          simplify_run(mesh_, at(run), shares[run], error * std::sqrt(mean / shares[run]), pinned);
    });
    std::vector<Face> faces;
    faces.reserve(std::reduce(kept.begin(), kept.end()));
    for (size_t run = 0; run < count_; ++run)
      std::ranges::copy(at(run).first(kept[run]), std::back_inserter(faces));
    mesh_.faces = std::move(faces);
  }

 private:
  [[nodiscard]] double pixels_of(std::span<const Face> faces, std::span<const Vec3f> eyes) const {
    constexpr size_t kSamples = 64;
    double sum = 0;
    for (size_t i = 0; i < kSamples; ++i) {
      const Face& face = faces[i * faces.size() / kSamples];
      double nearest = INFINITY;
      for (const Vec3f eye : eyes)
        nearest = lesser(nearest, length((mesh_.positions[face[0]] - eye).as<double>()));
      sum += eyes.empty() ? 1 : length(mesh_.area_of(face).as<double>()) / (nearest * nearest);
    }
    return sum;
  }

  Mesh& mesh_;
  size_t count_;
};

double usual_edge_of(const Mesh& mesh) {
  constexpr size_t kSamples = 1000;
  double sum = 0;
  for (size_t i = 0; i < kSamples; ++i) {
    const Face& face = mesh.faces[i * mesh.faces.size() / kSamples];
    sum += length((mesh.positions[face[0]] - mesh.positions[face[1]]).as<double>());
  }
  return sum / kSamples;
}

}  // namespace

void simplify(Mesh& mesh, size_t faces, std::span<const Vec3f> eyes,
              const std::function<bool(Vec3f)>& is_pinned) {
  // The last round takes a small mesh whole, and must have some choice left.
  constexpr size_t kWholeFaces = 200'000;
  if (mesh.faces.size() <= faces) return;
  std::vector<char> pinned(mesh.positions.size());
  if (is_pinned)
    parallel_each(pinned.size(), kSplatGrain,
                  [&](size_t i) { pinned[i] = static_cast<char>(is_pinned(mesh.positions[i])); });
  // Without a limit, a run whose holes and pins keep it from its share would lose all its shape.
  double error = usual_edge_of(mesh);
  for (size_t run_faces = kWholeFaces / 2; mesh.faces.size() > faces;) {
    const size_t before = mesh.faces.size();
    const size_t count = before <= kWholeFaces ? 1 : divide_up(before, run_faces);
    const double aim = count == 1 ? static_cast<double>(faces)
                                  : 0.99 * static_cast<double>(greater(faces, kWholeFaces));
    Runs runs(mesh, count);
    runs.simplify(runs.shares(aim / static_cast<double>(before), eyes),
                  count == 1 ? INFINITY : error, runs.with_shared(pinned));
    if (count == 1 && mesh.faces.size() == before) break;
    error *= 2;
    // The seams between runs may be holding it up.
    if (static_cast<double>(2 * mesh.faces.size()) > static_cast<double>(before) + aim)
      run_faces = lesser(2 * run_faces, before);
  }
}

}  // namespace splat::mesh
