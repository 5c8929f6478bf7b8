#include "run/edits.h"

#include <algorithm>

#include "base/errors.h"
#include "base/ranges.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "math/turns.h"
#include "model/edit.h"
#include "run/allowed.h"
#include "run/view_names.h"

namespace splat {
namespace {

constexpr const char* kCropAdvice =
    "--crop takes the low corner and then the high one, such as -1,-1,0,1,1,2";
constexpr const char* kSphereAdvice =
    "--sphere takes the centre and then a radius above 0, such as 0,0,1,0.5";

std::string triple_advice(std::string_view option) {
  return fmt::format("{} takes three numbers, for X, Y and Z", option);
}

template <class Number, size_t kCount>
std::array<Number, kCount> parse_array(const std::string& text, const std::string& advice) {
  const auto numbers = numbers_in(text, kCount);
  if (!numbers) throw UsageError(advice);
  std::array<Number, kCount> values{};
  std::ranges::transform(*numbers, values.begin(), [](double n) { return static_cast<Number>(n); });
  return values;
}

template <class Number, size_t kCount>
Vec3d vector_in(const std::array<Number, kCount>& values, size_t first = 0) {
  return {values[first], values[first + 1], values[first + 2]};
}

template <size_t kCount>
void require_finite(const std::optional<std::array<double, kCount>>& values,
                    const std::string& advice) {
  if (values && !std::ranges::all_of(*values, [](double n) { return std::isfinite(n); }))
    throw UsageError(advice);
}

// Positions are stored in single precision, so their steps grow with their size.
void require_detail_kept(const Splats& splats, SkyMark sky, const Mat3<double>& linear,
                         Vec3d shift) {
  constexpr double kMostSizes = 1000;
  const std::optional<Extents> extents = extents_of(splats, sky);
  if (!extents) return;
  const Box& core = extents->core;
  const double size = length(linear * (core.high - core.low));
  const Vec3d middle = linear * (0.5 * (core.low + core.high));
  if (size == 0 || length(middle + shift) <= std::max(kMostSizes * size, length(middle))) return;
  throw usage_error(
      "--move would put the scene over {} times its size from 0,0,0, where rounding "
      "would spoil it",
      kMostSizes);
}

edits::Distance distance_in(const std::string& text, const OpenedModel& model) {
  constexpr const char* kAdvice =
      "--distance takes two photos' names or two points, and then the metres between them, such as "
      "IMG_01,IMG_09,4.2 or 0,0,0,1,0,2,4.2";
  const size_t last = text.rfind(',');
  const auto metres = numbers_in(text.substr(last + 1), 1);
  if (last == std::string::npos || !metres || metres->front() <= 0) throw UsageError(kAdvice);
  const std::string ends = text.substr(0, last);
  edits::Distance distance{{}, metres->front()};
  if (const auto n = numbers_in(ends, 6)) {
    distance.points = {{{n->at(0), n->at(1), n->at(2)}, {n->at(3), n->at(4), n->at(5)}}};
  } else {
    if (std::ranges::count(ends, ',') != 1) throw UsageError(kAdvice);
    if (model.history.data.empty())
      throw UsageError("--distance between photos needs IN to be a run");
    const std::vector<View> views = all_views(
        open_dataset_for(model, {}, model.settings.value_or(default_settings()), Decode::nothing));
    const auto place_of = [&](std::string_view name) {
      return view_called(views, std::string(without_spaces(name)), "--distance").camera.position();
    };
    const size_t comma = ends.find(',');
    distance.points = {place_of(ends.substr(0, comma)), place_of(ends.substr(comma + 1))};
  }
  if (distance.points[0] == distance.points[1])
    throw UsageError("--distance needs two different places");
  return distance;
}

}  // namespace

std::optional<std::vector<double>> numbers_in(std::string text, size_t count) {
  std::ranges::replace(text, ',', ' ');
  TextReader words({}, text);
  std::vector<double> numbers;
  for (words.next_line(); !words.rest().empty();) {
    const std::optional<double> number = parse_number<double>(words.word());
    if (!number || !(std::abs(*number) <= std::numeric_limits<float>::max())) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers.size() == count ? std::optional(numbers) : std::nullopt;
}

std::array<float, 6> parse_crop(const std::string& text) {
  return parse_array<float, 6>(text, kCropAdvice);
}

std::string text_of(const Box& box) {
  const double size = length(box.high - box.low);
  const int places = size > 0 ? std::max(0, 3 - static_cast<int>(std::ceil(std::log10(size)))) : 3;
  const double unit = std::pow(10, -places);
  const auto down = [&](double n) {
    return fmt::format("{:.{}f}", unit * std::floor(n / unit), places);
  };
  const auto up = [&](double n) {
    return fmt::format("{:.{}f}", unit * std::ceil(n / unit), places);
  };
  return fmt::format("{},{},{},{},{},{}", down(box.low.x), down(box.low.y), down(box.low.z),
                     up(box.high.x), up(box.high.y), up(box.high.z));
}

std::array<double, 4> parse_sphere(const std::string& text) {
  return parse_array<double, 4>(text, kSphereAdvice);
}

std::array<double, 3> parse_triple(std::string_view option, const std::string& text) {
  return parse_array<double, 3>(text, triple_advice(option));
}

void check_edits(const ConvertJob& job) {
  kKeptDegree.check(job.sh_degree);
  kMinOpacity.check(job.min_opacity);
  kScale.check(job.scale);
  require_finite(job.sphere, kSphereAdvice);
  require_finite(job.crop_turn, triple_advice("--crop-turn"));
  require_finite(job.turn, triple_advice("--turn"));
  require_finite(job.move, triple_advice("--move"));
  if (job.crop && !Box{vector_in(*job.crop), vector_in(*job.crop, 3)}.holds(vector_in(*job.crop)))
    throw UsageError(kCropAdvice);
  if (job.sphere && job.sphere->back() <= 0) throw UsageError(kSphereAdvice);
  require_effect(!job.crop_turn || job.crop, "--crop-turn", "without --crop");
  require_effect(!job.invert || job.crop || job.sphere, "--invert", "without --crop or --sphere");
}

std::vector<edits::Edit> saved_edits(const fs::path& file) {
  if (file.empty()) return {};
  return mapped(edits::read_list(JsonReader(file)), &edits::Listed::edit);
}

bool need_cameras(std::span<const edits::Edit> list) {
  return std::ranges::any_of(list, [](const edits::Edit& edit) {
    return std::holds_alternative<edits::CutOut>(edit) ||
           std::holds_alternative<edits::DropFloaters>(edit);
  });
}

std::vector<edits::Edit> edits_of(const ConvertJob& job, const OpenedModel& model) {
  edits::Crop crop{.invert = job.invert};
  if (job.crop) {
    crop.box = Box{vector_in(*job.crop), vector_in(*job.crop, 3)};
    if (job.crop_turn) crop.box->turn = turn_by(vector_in(*job.crop_turn));
  }
  if (job.sphere) crop.ball = Ball{vector_in(*job.sphere), job.sphere->back()};
  std::vector<edits::Edit> list;
  if (job.world || (job.gps_origin && !model.gps_origin)) list.emplace_back(edits::UseWorld());
  if (!job.distance.empty()) list.emplace_back(distance_in(job.distance, model));
  if (crop.box || crop.ball) list.emplace_back(crop);
  if (job.min_opacity) list.emplace_back(edits::DropFaint{*job.min_opacity});
  if (job.drop_sky) list.emplace_back(edits::DropSky());
  if (job.subject) list.emplace_back(edits::CutOut());
  if (job.drop_floaters) list.emplace_back(edits::DropFloaters());
  return list;
}

Edited edited_by(std::span<const edits::Edit> list, const Original& original,
                 const fs::path& path) {
  Edited edited(original);
  for (const edits::Edit& edit : list) edited.apply(edit, original);
  if (original.splats.size() == 0 || edited.kept() > 0) return edited;
  const bool has_crop = std::ranges::any_of(
      list, [](const edits::Edit& edit) { return std::holds_alternative<edits::Crop>(edit); });
  const auto extents = has_crop ? extents_of(original.splats, original.sky) : std::nullopt;
  throw file_error(path, "none of its {} splats would be left{}", original.splats.size(),
                   extents ? "; most lie in the box " + text_of(extents->core) : "");
}

bool moves_freely(const ConvertJob& job) {
  return !job.upright.empty() || job.scale || job.turn || job.move;
}

void place(Handover& result, const ConvertJob& job, std::optional<Vec3d> up) {
  if (!moves_freely(job)) return;
  Similarity by{scaling_by(job.scale.value_or(1))};
  if (up) by.linear = product(upright_from(*up), by.linear);
  const Mat3<double> turn = job.turn ? turn_by(vector_in(*job.turn)) : scaling_by(1);
  if (job.turn) by.linear = product(turn, by.linear);
  const Vec3d shift = job.move ? vector_in(*job.move) : Vec3d{};
  // A survey's origin takes the move, which keeps every digit of the positions.
  const bool is_survey = result.notes.origin != Vec3d{};
  if (!is_survey) by.shift = shift;
  if (by.shift != Vec3d{}) require_detail_kept(result.splats, result.notes.sky, by.linear, shift);
  // A page that turned its camera too would show no change.
  const Vec3d shown_up = up ? Vec3d{0, -1, 0} : result.site.world.up;
  result.move(by);
  if (up || job.turn) result.set_up(shown_up);
  if (std::optional<Orbit>& orbit = result.site.orbit; orbit && job.turn)
    orbit->eye = orbit->centre + (orbit->eye - orbit->centre) * turn;
  if (is_survey) result.notes.origin += shift;
}

}  // namespace splat
