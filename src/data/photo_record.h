// What a run remembers of its dataset: each photo's camera, and which photos it trained on.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/fs.h"
#include "base/json_reader.h"
#include "data/capture.h"

namespace splat {

// Which photos a model has learnt from.
class Seen {
 public:
  void add_trained(PhotoId id);
  void add_held_out(PhotoId id) { held_out_.insert(id); }

  // Also true of a resized copy of such a photo, and of one that was posed again.
  [[nodiscard]] bool has(PhotoId id) const;
  [[nodiscard]] const std::set<PhotoId>& trained() const { return trained_; }
  [[nodiscard]] const std::set<PhotoId>& held_out() const { return held_out_; }

 private:
  std::set<PhotoId> trained_, held_out_;
  std::set<uint64_t> halves_;  // Of `trained_`.
};

struct PhotoRecord {
  fs::path data;           // Absolute.
  fs::path data_from_run;  // The same, for when both have moved.
  fs::path started_from;   // The model of --from, if there was one.
  std::string import_key;  // Of a video or bare photos.
  Vec3d origin{};
  std::vector<Shot> shots;  // With no files.
  Seen seen;                // With what `started_from` had seen.
  bool is_complete = true;  // False if that is not known.
  fs::path config;          // The file of --config, if there was one.
};

std::string to_json(const PhotoRecord& record);
PhotoRecord photo_record_of(const JsonReader& json);

uint64_t pose_hash(const Mat3<double>& rotation, Vec3d translation);
// Gives each shot its id. The poses must still be as the dataset gave them.
void identify(Capture& capture);

}  // namespace splat
