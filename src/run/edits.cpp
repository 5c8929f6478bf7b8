#include "run/edits.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text_reader.h"
#include "config/effect.h"
#include "math/turns.h"
#include "model/edit.h"
#include "run/allowed.h"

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

bool changes_frame(const ConvertJob& job) {
  return !job.upright.empty() || job.scale || job.turn || job.move;
}

void trim(Splats& splats, const ConvertJob& job, SkyMark sky) {
  std::optional<Box> box;
  if (job.crop) {
    box = Box{vector_in(*job.crop), vector_in(*job.crop, 3)};
    if (job.crop_turn) box->turn = turn_by(vector_in(*job.crop_turn));
  }
  std::optional<Ball> ball;
  if (job.sphere) ball = Ball{vector_in(*job.sphere), job.sphere->back()};
  const auto is_kept = [&](size_t i) {
    const Vec3d centre = splats.means[i].as<double>();
    const bool inside = (!box || box->holds(centre)) && (!ball || ball->holds(centre));
    return inside != job.invert && !(job.drop_sky && sky.holds(splats.means[i])) &&
           sigmoid<double>(splats.opacity_logits[i]) >= job.min_opacity.value_or(0);
  };
  size_t first_kept = 0;
  while (first_kept < splats.size() && !is_kept(first_kept)) ++first_kept;
  if (splats.size() > 0 && first_kept == splats.size()) {
    const std::optional<Extents> extents = box || ball ? extents_of(splats, sky) : std::nullopt;
    throw file_error(job.model, "none of its {} splats would be left{}", splats.size(),
                     extents ? "; most lie in the box " + text_of(extents->core) : "");
  }
  keep_if(splats, is_kept);
  set_sh_degree(splats, std::min(job.sh_degree.value_or(kMaxShDegree), splats.sh_degree));
}

void place(Splats& splats, WriteOptions& notes, const ConvertJob& job, std::optional<Vec3d> up) {
  if (!changes_frame(job)) return;
  const double scale = job.scale.value_or(1);
  Mat3<double> linear{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}};
  if (up) linear = product(upright_from(*up), linear);
  if (job.turn) linear = product(turn_by(vector_in(*job.turn)), linear);
  Vec3d shift = job.move ? vector_in(*job.move) : Vec3d{};
  // A survey's origin takes the move, which keeps every digit of the positions.
  if (notes.origin != Vec3d{}) notes.origin = linear * notes.origin + std::exchange(shift, {});
  if (shift != Vec3d{}) require_detail_kept(splats, notes.sky, linear, shift);
  transform(splats, linear, shift);
  notes.sky = {linear * notes.sky.centre + shift, scale * notes.sky.radius};
  notes.home.centre = linear * notes.home.centre + shift;
  notes.home.eye = linear * notes.home.eye + shift;
  if (up) notes.home.up = {0, -1, 0};
}

}  // namespace splat
