#include "data/photo_record.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "math/random.h"

namespace splat {
namespace {

constexpr int kPhotoRecordVersion = 1;
constexpr std::array kSplitNames{"train", "val", "test"};
constexpr std::array kProjectionNames{"perspective", "fisheye", "fisheye624",      "fov",
                                      "division",    "unified", "equirectangular", "equisolid",
                                      "dual"};
// A new term of either needs a new version.
static_assert(sizeof(Lens) == 216);
using DistortionTerms = std::array<double, 17>;

// From its size and samples of its bytes. Stored ids depend on all of this.
uint64_t bytes_hash(const fs::path& path) {
  constexpr uint64_t kSamples = 8;
  constexpr uint64_t kSampleBytes = 4096;
  std::error_code unreadable;  // The decoder says so.
  const uint64_t size = fs::file_size(path, unreadable);
  if (unreadable) return 0;
  std::ifstream file(path, std::ios::binary);
  std::string sample(std::min(size, kSampleBytes), '\0');
  uint64_t hash = mix_bits(size);
  for (uint64_t i = 0; i < kSamples; ++i) {
    file.seekg(static_cast<std::streamoff>((size - sample.size()) * i / (kSamples - 1)));
    file.read(sample.data(), std::ssize(sample));
    hash = mix_bits(hash ^ crc32_z(0, reinterpret_cast<Bytef*>(sample.data()), sample.size()));
  }
  return hash;
}

std::string id_text(PhotoId id) { return fmt::format("{:016x}{:016x}", id.bytes, id.pose); }

PhotoId id_of(const JsonReader& json) {
  const std::string text = json.text();
  PhotoId id;
  const char* start = text.data();
  if (text.size() != 32 || std::from_chars(start, start + 16, id.bytes, 16).ptr != start + 16 ||
      std::from_chars(start + 16, start + 32, id.pose, 16).ptr != start + 32) {
    json.fail("must be 32 hexadecimal digits");
  }
  return id;
}

size_t place_among(std::span<const char* const> names, const JsonReader& json) {
  const auto found = std::ranges::find(names, json.text());
  if (found == names.end()) json.fail("is not a name that this splat knows");
  return found - names.begin();
}

nlohmann::ordered_json shot_json(const Shot& shot) {
  const Lens& lens = shot.lens;
  const auto& [x, y, z] = shot.rotation;
  const Vec3d t = shot.translation;
  nlohmann::ordered_json json{
      {"name", shot.name},
      {"id", id_text(shot.id)},
      {"split", kSplitNames.at(static_cast<size_t>(shot.split))},
      {"width", lens.size.width},
      {"height", lens.size.height},
      {"projection", kProjectionNames.at(static_cast<size_t>(lens.projection))},
      {"lens", {lens.fx, lens.fy, lens.cx, lens.cy, lens.alpha, lens.beta, lens.circle, lens.skew}},
      {"world_to_camera", {x.x, x.y, x.z, t.x, y.x, y.y, y.z, t.y, z.x, z.y, z.z, t.z}}};
  if (lens.distortion != Distortion{}) {
    json["distortion"] = std::bit_cast<DistortionTerms>(lens.distortion);
  }
  return json;
}

Shot recorded_shot(const JsonReader& json) {
  const std::vector<double> l = json.member("lens").numbers(8);
  const std::vector<double> m = json.member("world_to_camera").numbers(12);
  DistortionTerms terms{};
  if (const auto stated = json.find("distortion")) {
    std::ranges::copy(stated->numbers(terms.size()), terms.begin());
  }
  Shot shot{.name = json.member("name").text()};
  shot.id = id_of(json.member("id"));
  shot.split = static_cast<Split>(place_among(kSplitNames, json.member("split")));
  shot.lens = {.size = {json.member("width").whole_number(1, kMaxImageSide),
                        json.member("height").whole_number(1, kMaxImageSide)},
               .fx = l[0],
               .fy = l[1],
               .cx = l[2],
               .cy = l[3],
               .distortion = std::bit_cast<Distortion>(terms),
               .projection = static_cast<Projection>(
                   place_among(kProjectionNames, json.member("projection"))),
               .alpha = l[4],
               .beta = l[5],
               .circle = l[6],
               .skew = l[7]};
  shot.rotation = {{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}};
  shot.translation = {m[3], m[7], m[11]};
  return shot;
}

}  // namespace

void Seen::add_trained(PhotoId id) {
  trained_.insert(id);
  halves_.insert({id.bytes, id.pose});
}

bool Seen::has(PhotoId id) const {
  if (trained_.contains(id)) return true;
  // Two photos of one dataset may be alike, or be taken from one place.
  return !held_out_.contains(id) && (halves_.contains(id.bytes) || halves_.contains(id.pose));
}

std::string to_json(const PhotoRecord& record) {
  const auto list = [](const auto& items, const auto& json_of) {
    std::string text;
    for (const auto& item : items) {
      text += text.empty() ? "\n    " : ",\n    ";
      text += nlohmann::ordered_json(json_of(item))
                  .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
    return "[" + text + "\n  ]";
  };
  const Vec3d origin = record.origin;
  std::string head = nlohmann::ordered_json{{"version", kPhotoRecordVersion},
                                            {"data", record.data.string()},
                                            {"data_from_run", record.data_from_run.string()},
                                            {"started_from", record.started_from.string()},
                                            {"config", record.config.string()},
                                            {"import_key", record.import_key},
                                            {"knows_all_trained", record.is_complete},
                                            {"origin", {origin.x, origin.y, origin.z}}}
                         .dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
  head.resize(head.rfind('\n'));
  return fmt::format("{},\n  \"photos\": {},\n  \"trained\": {},\n  \"held_out\": {}\n}}\n", head,
                     list(record.shots, shot_json), list(record.seen.trained(), id_text),
                     list(record.seen.held_out(), id_text));
}

PhotoRecord photo_record_of(const JsonReader& json) {
  json.require_version(kPhotoRecordVersion);
  const std::vector<double> origin = json.member("origin").numbers(3);
  PhotoRecord record{json.member("data").text(),
                     json.member("data_from_run").text(),
                     json.member("started_from").text(),
                     json.member("import_key").text(),
                     {origin[0], origin[1], origin[2]}};
  record.is_complete = json.member("knows_all_trained").boolean();
  record.config = json.member("config").text();
  for (const JsonReader& shot : json.member("photos").items()) {
    record.shots.push_back(recorded_shot(shot));
  }
  for (const JsonReader& id : json.member("trained").items()) record.seen.add_trained(id_of(id));
  for (const JsonReader& id : json.member("held_out").items()) record.seen.add_held_out(id_of(id));
  return record;
}

uint64_t pose_hash(const Mat3<double>& rotation, Vec3d translation) {
  // Coarse enough for a pose that has been through text, and fine enough for a survey's
  // millimetres.
  const auto steps = [](double value) { return static_cast<uint64_t>(std::llround(1e9 * value)); };
  const double reach = greater(length(translation), 1e-30);
  uint64_t hash = mix_bits(steps(std::log(reach)));
  for (const Vec3d v : {rotation.x, rotation.y, rotation.z, (1 / reach) * translation}) {
    for (const double value : {v.x, v.y, v.z}) hash = mix_bits(hash + steps(value));
  }
  return hash;
}

void identify(Capture& capture) {
  parallel_each(capture.shots.size(), [&](size_t i) {
    Shot& shot = capture.shots[i];
    shot.id = {bytes_hash(shot.file), pose_hash(shot.rotation, shot.translation)};
  });
}

}  // namespace splat
