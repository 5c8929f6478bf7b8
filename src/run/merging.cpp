#include "run/merging.h"

#include <algorithm>

#include "base/errors.h"
#include "model/edit.h"
#include "model/measures.h"

namespace splat {
namespace {

bool marks_alike(const Splats& splats, SkyMark a, SkyMark b) {
  return std::ranges::all_of(splats.means,
                             [&](Vec3f mean) { return a.holds(mean) == b.holds(mean); });
}

}  // namespace

void merge_into(Handover& result, const fs::path& path, SpzAxes axes, Observer& observer) {
  OpenedModel model = open_model(path, axes);
  observer.warn_all(model.warnings);
  Splats& more = model.state.splats;
  WriteOptions& notes = result.notes;
  if ((model.history.origin == Vec3d{}) != (notes.origin == Vec3d{})) {
    throw file_error(path,
                     "cannot be merged: only one of the two has a survey's origin; convert that "
                     "one with --drop-origin first");
  }
  const Vec3d shift = model.history.origin - notes.origin;
  constexpr double kMostSizes = 1000;
  const Spread spread =
      spread_of(more.size(), [&](size_t i) { return more.means[i].as<double>(); });
  if (length(shift) > 2 * kMostSizes * spread.radius) {
    throw file_error(path,
                     "cannot be merged: it lies {:.0f} from IN, where rounding would spoil it",
                     length(shift));
  }
  if (notes.as_points) {
    drop_sky(more, model.history.sky);
    drop_sky(result.splats, notes.sky);
  }
  for (Vec3f& mean : more.means) mean = (mean.as<double>() + shift).as<float>();
  if (more.antialiased != result.splats.antialiased) {
    observer.warn(fmt::format("{} is {}marked antialiased, and will be drawn as IN is",
                              path.string(), more.antialiased ? "" : "not "));
  }
  // A file has one mark, which must take no part of either scene for sky.
  const SkyMark theirs{model.history.sky.centre + shift, model.history.sky.radius};
  if (!marks_alike(more, theirs, notes.sky))
    notes.sky = marks_alike(result.splats, theirs, notes.sky) ? theirs : SkyMark();
  merge(result.splats, std::move(more));
  // The first model's cameras say nothing of the whole.
  result.site.views.clear();
  result.is_cut = false;
}

}  // namespace splat
