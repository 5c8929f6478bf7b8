#include "mesh/meshing.h"

#include <algorithm>
#include <numeric>

#include "base/clock.h"
#include "base/errors.h"
#include "base/ranges.h"
#include "base/system.h"
#include "mesh/colouring.h"
#include "mesh/seams.h"
#include "mesh/simplify.h"
#include "mesh/tidying.h"
#include "model/edit.h"
#include "raster/devices.h"

namespace splat::mesh {
namespace {

constexpr size_t kUsualFaces = 2'000'000;  // For each part.
constexpr size_t kFewestPartFaces = 10'000;
constexpr double kLeastPiece = 400;  // In square voxels.
constexpr const char* kNoSurface =
    "the model has no surface that two photos show: it is too faint, all sky, or all edited away";

// Where whatever could hide the part from its cameras lies.
Cell surroundings_of(const Part& part) {
  constexpr double kMargin = 0.1;  // For splats that reach in from outside.
  Cell cell = part.cell;
  std::array low{Cell::kEndless, Cell::kEndless};
  std::array high{-Cell::kEndless, -Cell::kEndless};
  for (const View& view : part.views) {
    const std::array<double, 2> place = cell.place_of(view.camera.position());
    for (int axis = 0; axis < 2; ++axis) {
      low[axis] = lesser(low[axis], place[axis]);
      high[axis] = greater(high[axis], place[axis]);
    }
  }
  for (int axis = 0; axis < 2; ++axis) {
    cell.low[axis] = lesser(cell.low[axis], low[axis]);
    cell.high[axis] = greater(cell.high[axis], high[axis]);
  }
  return cell.widened(kMargin * std::max({high[0] - low[0], high[1] - low[1], 0.0}));
}

class Builder {
 public:
  Builder(Engine& engine, const Request& request) : engine_(engine), request_(request) {}

  Result run() {
    const std::vector<Survey> surveys = survey_parts();
    const auto all_bricks = std::transform_reduce(surveys.begin(), surveys.end(), 0.0, std::plus(),
                                                  std::mem_fn(&Survey::bricks));
    if (all_bricks == 0) throw Error(kNoSurface);
    const Sizes& sizes = result_.sizes =
        sizes_for(surveys, {room(), request_.voxel, request_.unit});
    Seams seams(mapped(parts_, &Part::cell), sizes.voxel);
    Mesh& mesh = result_.mesh;
    for (turn_ = 0; turn_ < parts_.size(); ++turn_) {
      size_t faces = request_.faces.value_or(kUsualFaces);
      if (request_.faces && parts_.size() > 1) {
        // A part keeps more than its share, so that the whole has some choice.
        const double share = 2 * surveys[turn_].bricks / all_bricks;
        faces = greater(static_cast<size_t>(share * static_cast<double>(faces)), kFewestPartFaces);
      }
      append(mesh, mesh_part(seams, faces));
    }
    turn_ = parts_.size() - 1;
    if (parts_.size() > 1) {
      enter("simplifying", 1);
      weld(mesh);
      drop_small_pieces(mesh, least_area());
      if (request_.faces) simplify(mesh, *request_.faces, {});
    }
    finish(mesh);
    enter("", 1);
    return std::move(result_);
  }

 private:
  [[nodiscard]] double least_area() const { return kLeastPiece * std::pow(result_.sizes.voxel, 2); }

  [[nodiscard]] size_t room() const {
    const size_t bytes = platform::free_memory_bytes() / 3 * 2;
    size_t limit = request_.max_memory > 0 ? request_.max_memory : SIZE_MAX;
    if (engine_.kind() == EngineKind::cuda) {
      limit = lesser(limit, describe(engine_.kind()).memory_bytes / 4 * 3);
      limit -= lesser(limit, engine_.peak_device_bytes());
    }
    return lesser(bytes, limit);
  }

  // `share` is of this turn's work.
  void enter(const std::string& stage, double share) {
    constexpr double kSurveyShare = 0.1;
    const double now = monotonic_seconds();
    if (!stage_.empty()) result_.seconds[stage_] += now - began_;
    stage_ = stage;
    began_ = now;
    const double done = (static_cast<double>(turn_) + share) / static_cast<double>(parts_.size());
    if (!stage.empty())
      request_.tell(stage == "sizing" ? kSurveyShare * done : std::lerp(kSurveyShare, 1, done),
                    stage);
  }

  // For a stage that goes through the part's views.
  std::function<void(size_t)> by_views(const std::string& stage, double from, double to) {
    enter(stage, from);
    return [=, this](size_t view) {
      enter(stage,
            std::lerp(from, to,
                      static_cast<double>(view) / static_cast<double>(parts_[turn_].views.size())));
    };
  }

  // Puts this turn's splats into the engine, unless they are there.
  void load() {
    if (std::exchange(loaded_, turn_) == turn_) return;
    const Splats& splats = request_.splats;
    const Cell around = surroundings_of(parts_[turn_]);
    std::vector<uint32_t> chosen;
    for (uint32_t i = 0; i < splats.size(); ++i) {
      if (around.holds(splats.means[i]) && !request_.sky.holds(splats.means[i]))
        chosen.push_back(i);
    }
    unwanted_ = mapped(chosen, [&](uint32_t i) -> char { return request_.unwanted[i] ? 1 : 0; });
    if (std::ranges::count(unwanted_, 1) == 0) unwanted_.clear();
    chosen.size() == splats.size() ? engine_.set_splats(splats)
                                   : engine_.set_splats(gathered(splats, chosen));
  }

  std::vector<Survey> survey_parts() {
    std::vector<Survey> surveys;
    for (turn_ = 0; turn_ < parts_.size(); ++turn_) {
      const auto starting = by_views("sizing", 0, 1);
      load();
      surveys.push_back(survey(engine_, parts_[turn_].views, parts_[turn_].cell,
                               {.unwanted = unwanted_}, starting));
    }
    return surveys;
  }

  Mesh mesh_part(Seams& seams, size_t faces) {
    const Sizes& sizes = result_.sizes;
    const std::vector<View>& views = parts_[turn_].views;
    const auto starting = by_views("depth", 0, 0.2);
    load();
    const std::vector<DepthView> depths =
        draw_depths(engine_, views, {sizes.reduction, sizes.widest_pixel, unwanted_}, starting);

    enter("fusing", 0.2);
    std::vector<BrickKey> keys = bricks_near(depths, sizes.voxel, sizes.stride);
    if (parts_.size() > 1)
      std::erase_if(keys, [&](BrickKey key) { return !seams.owns(turn_, key); });
    Field field = (engine_.kind() == EngineKind::cuda ? fuse_on_card : fuse)(
        depths, std::move(keys), sizes.voxel);

    enter("contouring", 0.55);
    Mesh mesh = seams.contour(turn_, std::move(field));
    const auto is_shared = [&](Vec3f vertex) { return seams.is_shared(turn_, vertex); };
    drop_small_pieces(mesh, least_area(), is_shared);
    result_.fused_faces += mesh.faces.size();

    enter("simplifying", 0.6);
    simplify(mesh, faces,
             mapped(views, [](const View& view) { return view.camera.position().as<float>(); }),
             is_shared);
    drop_unused_vertices(mesh);
    colour(mesh, views, depths, request_.response, sizes.voxel, by_views("colouring", 0.85, 1));
    return mesh;
  }

  void finish(Mesh& mesh) {
    enter("simplifying", 1);
    if (result_.fused_faces == 0) throw Error(kNoSurface);
    // Each piece needs some faces, however simple it is.
    for (double area = 4 * least_area(); request_.faces && mesh.faces.size() > *request_.faces;
         area *= 4) {
      Mesh fewer = mesh;
      drop_small_pieces(fewer, area);
      if (fewer.faces.empty()) {
        throw usage_error("this surface has too many holes for --faces {}; {} would do",
                          *request_.faces, mesh.faces.size());
      }
      mesh = std::move(fewer);
    }
    if (mesh.faces.size() < result_.fused_faces) unpinch(mesh);
    drop_unused_vertices(mesh);
    if (mesh.faces.empty())
      throw Error(request_.faces ? "nothing is left of the surface with so few --faces"
                                 : kNoSurface);
  }

  Engine& engine_;
  const Request& request_;
  const std::vector<Part>& parts_ = request_.parts;
  size_t turn_ = 0;
  std::optional<size_t> loaded_;
  std::vector<char> unwanted_;  // Of the splats in the engine, if any is.
  std::string stage_;
  double began_ = 0;
  Result result_;
};

}  // namespace

Result build(Engine& engine, const Request& request) { return Builder(engine, request).run(); }

}  // namespace splat::mesh
