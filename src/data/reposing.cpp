#include "data/reposing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text_reader.h"
#include "data/masks.h"
#include "math/median.h"
#include "model/edit.h"

namespace splat {
namespace {

// In radians, or as a share of the cameras' spread.
constexpr double kUnmoved = 1e-4;
constexpr double kOtherFrame = 0.1;

// One photo, as the run had it and as it is now.
struct Twin {
  const Shot* then;
  size_t now;
};

std::vector<Twin> twins_of(const Capture& capture, const PhotoRecord& record) {
  std::multimap<uint64_t, const Shot*> by_bytes;
  for (const Shot& shot : record.shots) by_bytes.emplace(shot.id.bytes, &shot);
  std::vector<Twin> twins;
  for (size_t i = 0; i < capture.shots.size(); ++i) {
    const Shot& shot = capture.shots[i];
    auto [twin, end] = by_bytes.equal_range(shot.id.bytes);
    if (twin != end && std::next(twin) != end) {
      twin = std::find_if(twin, end, [&](const auto& e) { return e.second->name == shot.name; });
    }
    if (twin != end) twins.push_back({twin->second, i});
  }
  return twins;
}

// How far each twin is from where `guess` puts it.
std::vector<double> misfits(const Capture& capture, std::span<const Twin> twins,
                            const Similarity& guess) {
  std::vector<Vec3d> places;
  for (const Twin& twin : twins) places.push_back(capture.shots[twin.now].position());
  const Vec3d middle = median_point(places);
  const double spread = median_of(places, [&](Vec3d place) { return length(place - middle); });
  std::vector<double> values;
  for (const auto& [then, index] : twins) {
    const Shot& now = capture.shots[index];
    const double moved = length(guess.linear * then->position() + guess.shift - now.position());
    const auto turned = [&](Vec3d before, Vec3d after) {
      return length(normalized(guess.linear * before) - normalized(after));
    };
    values.push_back(
        std::max({spread > 0 ? moved / spread : 0, turned(then->rotation.x, now.rotation.x),
                  turned(then->rotation.z, now.rotation.z)}));
  }
  return values;
}

Similarity same_frame(const Capture& capture, const PhotoRecord& record) {
  return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, record.origin - capture.origin};
}

Similarity fitted_frame(const Capture& capture, std::span<const Twin> twins) {
  const double share = 1 / static_cast<double>(twins.size());
  Quat<double> sum{};
  Vec3d old_middle{};
  Vec3d new_middle{};
  for (const auto& [then, index] : twins) {
    const Shot& now = capture.shots[index];
    const auto& [x, y, z] = now.rotation;
    const Mat3<double>& r = then->rotation;
    const Quat<double> q = quaternion_of(
        {Vec3d{x.x, y.x, z.x} * r, Vec3d{x.y, y.y, z.y} * r, Vec3d{x.z, y.z, z.z} * r}, 1);
    const double sign = sum.w * q.w + sum.x * q.x + sum.y * q.y + sum.z * q.z < 0 ? -1 : 1;
    sum = {sum.w + sign * q.w, sum.x + sign * q.x, sum.y + sign * q.y, sum.z + sign * q.z};
    old_middle += share * then->position();
    new_middle += share * now.position();
  }
  const double scale = median_of(twins, [&](const Twin& twin) {
    return length(capture.shots[twin.now].position() - new_middle) /
           greater(length(twin.then->position() - old_middle), 1e-30);
  });
  const Mat3<double> turn = rotation_matrix(sum);
  const Mat3<double> linear{scale * turn.x, scale * turn.y, scale * turn.z};
  return {linear, new_middle - linear * old_middle};
}

}  // namespace

bool shares_photos(const std::vector<Shot>& shots, const PhotoRecord& record) {
  std::set<uint64_t> known;
  for (const Shot& shot : record.shots) known.insert({shot.id.bytes, shot.id.pose});
  return std::ranges::any_of(shots, [&](const Shot& shot) {
    return !shot.file.empty() && (known.contains(shot.id.bytes) || known.contains(shot.id.pose));
  });
}

void recognise_poses(Capture& capture, const PhotoRecord& record) {
  if (record.shots.empty()) return;
  const Vec3d first = record.shots.front().position();
  const double near = kUnmoved * median_of(record.shots, [&](const Shot& shot) {
                        return length(shot.position() - first);
                      });
  std::multimap<double, const Shot*> by_x;
  for (const Shot& shot : record.shots) by_x.emplace(shot.position().x, &shot);
  for (Shot& shot : capture.shots) {
    const Vec3d place = shot.position() + (capture.origin - record.origin);
    const auto end = by_x.upper_bound(place.x + near);
    for (auto known = by_x.lower_bound(place.x - near); known != end; ++known) {
      const Shot& then = *known->second;
      if (length(then.position() - place) > near ||
          length(then.rotation.x - shot.rotation.x) + length(then.rotation.z - shot.rotation.z) >
              kUnmoved) {
        continue;
      }
      shot.id.pose = then.id.pose;
      if (then.id.bytes == shot.id.bytes) break;
    }
  }
}

void notice_changed_photos(Capture& capture, const PhotoRecord& record) {
  std::set<PhotoId> ids;
  std::set<uint64_t> poses;
  for (const Shot& shot : record.shots) {
    ids.insert(shot.id);
    poses.insert(shot.id.pose);
  }
  std::vector<Shot*> changed;
  for (Shot& shot : capture.shots) {
    if (!shot.file.empty() && poses.contains(shot.id.pose) && !ids.contains(shot.id))
      changed.push_back(&shot);
  }
  if (changed.empty()) return;
  capture.warnings.push_back(fmt::format("{} photos have changed since the run, such as {}",
                                         changed.size(), excerpt(changed.front()->name)));
  // Poses that we found hold only for the very pictures that they were found for.
  if (record.import_key.empty()) return;
  for (Shot* shot : changed) shot->file.clear();
}

bool is_in_another_frame(const Capture& capture, const PhotoRecord& record) {
  const std::vector<Twin> twins = twins_of(capture, record);
  return median_of(misfits(capture, twins, same_frame(capture, record))) > kOtherFrame;
}

void restore_cameras(Capture& capture, std::vector<Point>& points, const PhotoRecord& record,
                     bool own) {
  const std::vector<Twin> twins = twins_of(capture, record);
  const std::vector<double> moved = misfits(capture, twins, same_frame(capture, record));
  const bool elsewhere = median_of(moved) > kOtherFrame;
  if (!elsewhere && (!own || moved.empty() || std::ranges::max(moved) < kUnmoved)) return;
  if (elsewhere) capture.origin = record.origin;
  std::vector<Shot> restored;
  for (const auto& [then, index] : twins) {
    Shot& shot = capture.shots[index];
    shot.id = then->id;
    shot.lens = then->lens;
    shot.rotation = then->rotation;
    shot.translation = then->translation + then->rotation * (capture.origin - record.origin);
    restored.push_back(shot);
  }
  std::string warning = fmt::format("the cameras in {} are not the run's, so the run's are used",
                                    capture.source.string());
  if (elsewhere) {
    if (const size_t others = capture.shots.size() - restored.size(); others > 0) {
      warning += fmt::format(", without the {} photos that it did not have", others);
    }
    capture.shots = std::move(restored);
    points.clear();
  }
  capture.warnings.push_back(warning);
}

std::optional<Similarity> change_of_frame(const Capture& capture, const PhotoRecord& record) {
  const std::vector<Twin> twins = twins_of(capture, record);
  const double before = median_of(misfits(capture, twins, same_frame(capture, record)));
  if (twins.size() < 2 || before < kUnmoved) return std::nullopt;
  // Poses that were only corrected, each in its own way, are still in the same frame.
  const Similarity fitted = fitted_frame(capture, twins);
  if (median_of(misfits(capture, twins, fitted)) < before / 2) return fitted;
  return std::nullopt;
}

Capture recorded_capture(const PhotoRecord& record, const fs::path& photo_folder,
                         const fs::path& root) {
  Capture capture{.source = root, .photo_folder = photo_folder};
  capture.origin = record.origin;
  capture.shots = record.shots;
  FileFinder finder;
  for (Shot& shot : capture.shots) {
    shot.split = Split::kTrain;
    shot.file = finder.find_photo(photo_folder, inner_path(shot.name)).value_or("");
  }
  find_masks(finder, capture, root);
  // A photo that has since been replaced by another does not belong to its camera.
  Capture present = capture;
  identify(present);
  for (size_t i = 0; i < capture.shots.size(); ++i) {
    if (present.shots[i].id.bytes != capture.shots[i].id.bytes) capture.shots[i].file.clear();
  }
  return capture;
}

}  // namespace splat
