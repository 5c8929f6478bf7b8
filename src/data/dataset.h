#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "camera/camera.h"
#include "camera/image.h"
#include "splat/error.h"

namespace splat {

// Tells a photo from others, whatever it is called: a hash of its bytes, and one of its pose.
struct PhotoId {
  uint64_t bytes = 0;
  uint64_t pose = 0;

  auto operator<=>(const PhotoId&) const = default;
};

// A photo that was not kept cannot be decoded again.
class PhotoError : public Error {
 public:
  using Error::Error;
};

struct Pixels {
  std::shared_ptr<const Photo> photo;
  std::shared_ptr<const Mask> mask;  // Of the photo's size. Null if every pixel counts.
};

struct PhotoSource;

// An undistorted photo of the camera's size.
struct View {
  std::string name;
  Camera camera{};
  // For making a view of pixels that are in memory. Read pixels(): a view from files has `source`
  // in place of these.
  std::shared_ptr<const Photo> photo;
  std::shared_ptr<const Mask> mask;
  bool shares_photo = false;  // With the view before it: both are faces of a wide photo.
  Vec3d up{0, -1, 0};         // The top of the photo as it is shown, in the camera's frame.
  PhotoId id{};
  std::shared_ptr<const PhotoSource> source{};

  // Any thread may call it. It decodes pixels that are not in memory, and throws if their files
  // have changed. The photo is null if the view has none.
  [[nodiscard]] Pixels pixels() const;
  [[nodiscard]] bool has_pixels() const { return photo != nullptr || source != nullptr; }
  [[nodiscard]] bool masked() const;
  // Says that `pixels` is about to be called, once, so that they can be decoded ahead. Views are to
  // be named in the order of their use.
  void expect() const;
  [[nodiscard]] size_t pixel_count() const {
    return static_cast<size_t>(camera.width) * camera.height;
  }
};

inline size_t photo_bytes(std::span<const View> views) {
  size_t pixels = 0;
  for (const View& view : views) pixels += view.pixel_count();
  return pixels * sizeof(Rgba8);
}

inline size_t most_pixels(std::span<const View> views) {
  size_t most = 0;
  for (const View& view : views) most = greater(most, view.pixel_count());
  return most;
}

struct Point {
  Vec3f position;
  Vec3f colour;  // From 0 to 1.
};

struct Capture;

// Cameras and points are in the dataset's own frame, less `origin`.
struct Dataset {
  std::vector<View> train;
  std::vector<View> val;
  std::vector<View> test;
  std::vector<Point> points;
  std::vector<std::string> warnings;
  Vec3d origin{};           // Zero unless single precision could not hold the coordinates.
  size_t masks = 0;         // The photos that have one, whatever it means.
  bool made_split = false;  // Whether `test` was held out of the training photos.
  int downscale = 1;        // What the photos' sizes were divided by.
  std::shared_ptr<const Capture> capture;  // What its files said, if it came from files.
};

}  // namespace splat
