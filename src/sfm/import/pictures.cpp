#include "sfm/import/pictures.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "base/numbers.h"
#include "data/masks.h"
#include "data/upright.h"
#include "sfm/features/features.h"
#include "sfm/import/progress.h"
#include "sfm/import/video/frames.h"

namespace splat::capture {
namespace {

Lens enlarged(Lens lens, const Reduction& reduction) {
  if (lens.projection == Projection::kEquirectangular) return equirectangular(reduction.full);
  lens.size = reduction.full;
  for (double* length : {&lens.fx, &lens.fy, &lens.cx, &lens.cy}) *length *= reduction.factor;
  return lens;
}

// A picture for which `file_of` gives no path is passed over.
void fill_in_masks(Pictures& pictures, const fs::path& root,
                   const std::function<fs::path(const Picture&)>& file_of) {
  Capture capture;
  for (const Picture& picture : pictures.all) {
    capture.shots.push_back({.name = picture.name, .file = file_of(picture), .mask = picture.mask});
  }
  FileFinder finder;
  find_masks(finder, capture, root);
  for (size_t i = 0; i < pictures.all.size(); ++i) pictures.all[i].mask = capture.shots[i].mask;
}

}  // namespace

uint32_t Pictures::add_lens(sfm::LensHint hint) {
  const bool may_be_360 = hint.size.width == 2 * hint.size.height;
  const Reduction& reduction =
      reductions.emplace_back(reduction_to(hint.size, (may_be_360 ? 2 : 1) * sfm::kFeatureSide));
  shoot.lenses.push_back({reduction.size, hint.focal / reduction.factor, hint.projection});
  return static_cast<uint32_t>(shoot.lenses.size() - 1);
}

void Pictures::add(Picture picture, uint32_t lens, const sfm::Whereabouts& whereabouts) {
  all.push_back(std::move(picture));
  shoot.lens_of.push_back(lens);
  shoot.whereabouts.push_back(whereabouts);
}

std::string picture_name(size_t number) { return fmt::format("{:06}.jpg", number); }

std::optional<size_t> picture_number(const fs::path& path) {
  const std::optional<size_t> number = parse_number<size_t>(path.stem().string());
  return number && path.filename() == picture_name(*number) ? number : std::nullopt;
}

void add_frames(Pictures& pictures, const Source& source, const fs::path& folder,
                const std::function<std::optional<int>()>& card, Progress& progress) {
  const size_t before = pictures.all.size();
  size_t in_videos = 0;
  for (size_t i = 0; i < source.videos.size(); ++i) {
    const fs::path& video = source.videos[i];
    const fs::path own = folder / kFramesFolder / std::to_string(i);
    const fs::path given =
        source.is_video ? source.given : source.given / video.lexically_relative(source.path);
    const fs::path prefix = source.is_video ? "" : video.lexically_relative(source.photo_folder);
    Hooks hooks = progress.hooks();
    hooks.progress = [&](double done, std::string_view /*text*/) {
      progress.show("frames", (static_cast<double>(i) + done) / std::ssize(source.videos));
    };
    const Frames frames = take_frames({video, given, own, own / kFramesFile, card}, hooks);
    const sfm::Whereabouts whereabouts{pictures.next_sequence(), /*is_video=*/true};
    std::map<ImageSize, uint32_t> lenses;
    for (const Frame& frame : frames.chosen) {
      if (!lenses.contains(frame.size)) lenses[frame.size] = pictures.add_lens({frame.size});
      pictures.add({.name = prefix / frame.file, .copy = own / frame.file}, lenses[frame.size],
                   whereabouts);
    }
    in_videos += frames.in_video;
  }
  pictures.frames += in_videos;
  progress.finish("frames",
                  fmt::format("Took {} of {} frames", pictures.all.size() - before, in_videos));
}

void add_masks(Pictures& pictures, const fs::path& root) {
  fill_in_masks(pictures, root, [](const Picture& picture) { return picture.photo; });
}

void add_frame_masks(Pictures& pictures, const fs::path& dataset) {
  fill_in_masks(pictures, dataset, [&](const Picture& picture) {
    return picture.photo.empty() ? dataset / "images" / picture.name : fs::path();
  });
}

Photo read_picture(const Pictures& pictures, size_t picture) {
  const auto& [name, original, copy, mask, shown, fix] = pictures.all[picture];
  const Reduction& reduction = pictures.reduction_of(picture);
  Photo photo = read_reduced(copy.empty() ? original : copy, reduction);
  if (mask.empty()) return photo;
  // A copy is upright, and a mask fits the stored pixels.
  const fs::path& stored = original.empty() ? copy : original;
  const Turn turn = copy.empty() ? Turn::kNone : read_turn(stored);
  Shot shot{.file = stored, .mask = mask, .lens = {reduction.size}};
  if (swaps_sides(turn)) std::swap(shot.lens.size.width, shot.lens.size.height);
  multiply_alpha(photo, turned(read_mask(shot, Turn::kNone, MaskMeaning::empty).mask, turn));
  return photo;
}

sfm::Glimpse as_shown(sfm::Glimpse glimpse, const Pictures& pictures) {
  for (size_t i = 0; i < glimpse.pictures.size(); ++i) {
    if (!glimpse.pictures[i] || pictures.all[i].shown == Turn::kNone) continue;
    sfm::Registration& pose = *glimpse.pictures[i];
    Lens lens = glimpse.lenses[pose.lens];
    View view;
    Camera& camera = view.camera;
    auto ours = std::tie(lens.size.width, lens.size.height, lens.fx, lens.fy, lens.cx, lens.cy,
                         pose.rotation, pose.translation);
    auto views = std::tie(camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy,
                          camera.rotation, camera.translation);
    views = ours;
    view = turned(view, pictures.all[i].shown);
    ours = views;
    pose.lens = static_cast<uint32_t>(glimpse.lenses.size());
    glimpse.lenses.push_back(lens);
  }
  return glimpse;
}

void enlarge(sfm::Reconstruction& model, const Pictures& pictures) {
  const std::vector<Lens> reduced = model.lenses;
  for (size_t i = 0; i < model.pictures.size(); ++i) {
    if (!model.pictures[i]) continue;
    const uint32_t lens = model.pictures[i]->lens;
    model.lenses[lens] = enlarged(reduced[lens], pictures.reduction_of(i));
  }
  double errors = 0;
  size_t sightings = 0;
  for (sfm::ScenePoint& point : model.points) {
    double error = 0;
    for (auto& [picture, pixel] : point.track) {
      const double factor = pictures.reduction_of(picture).factor;
      pixel = {static_cast<float>(factor * pixel.x), static_cast<float>(factor * pixel.y)};
      error += factor * point.error;
    }
    point.error = static_cast<float>(error / std::max<double>(std::ssize(point.track), 1));
    errors += error;
    sightings += point.track.size();
  }
  model.reprojection_error = errors / std::max(static_cast<double>(sightings), 1.0);
}

}  // namespace splat::capture
