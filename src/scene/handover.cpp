#include "scene/handover.h"

#include "formats/html/html.h"
#include "model/edit.h"
#include "raster/devices.h"
#include "scene/orbit.h"
#include "scene/page_limits.h"
#include "scene/see_through.h"

namespace splat {
namespace {

Photo poster_of(const Splats& splats, const Page& page) {
  constexpr int kSide = 1000;
  Orbit wide = page.home;
  wide.zoom /= kPosterField;
  const Camera camera = camera_at(wide, kSide, kSide);
  const std::unique_ptr<Engine> engine = make_engine({.kind = EngineKind::cpu});
  engine->set_splats(splats);
  return page.background ? engine->render_photo(camera, *page.background)
                         : to_photo(render_rgba(*engine, camera));
}

}  // namespace

void Handover::trim(const Edited& edited) {
  keep_if(splats, [&](size_t i) { return !edited.dropped[i]; });
  notes.sky = edited.sky;
  is_cut = edited.is_cut;
  if (edited.start) start = edited.start;
  site.world = edited.world;
  if (edited.world.source == World::Source::edits) set_up(edited.world.up);
}

void Handover::carry_out(const Edited& edited) {
  trim(edited);
  if (!edited.is_in_world) return;
  if (notes.origin != Vec3d{} && !edited.world.keeps_survey()) {
    throw UsageError(
        "levelling or scaling this model would spoil its survey's coordinates; convert it with "
        "--drop-origin");
  }
  move(edited.world.from_model());
}

void Handover::move(const Similarity& by) {
  transform(splats, by.linear, by.shift);
  if (notes.origin != Vec3d{}) notes.origin = by.linear * notes.origin - by.shift;
  notes.sky = {by(notes.sky.centre), by.scale() * notes.sky.radius};
  for (View& view : site.views) by.carry(view.camera.rotation, view.camera.translation);
  site.world.up = normalized(by.linear * site.world.up);
  if (site.orbit) site.orbit = site.orbit->moved(by);
  if (start) start = start->moved(by);
}

void Handover::set_up(Vec3d up) {
  site.world.up = up;
  if (site.orbit) site.orbit->up = up;
  if (start) start->up = up;
}

Orbit Handover::orbit() const {
  const Orbit whole = site.orbit ? *site.orbit : orbit_of(splats, site.world.up);
  return is_cut ? framing(whole, splats, notes.sky) : whole;
}

void Handover::stage_page() {
  Page& page = notes.page;
  if (!page.streams) require_fits_in_page(splats);
  const Orbit usual = orbit();
  page.home = start.value_or(usual);
  if (!site.views.empty())
    page.limits = limits_of(site.views, Scenery(splats), usual, page.home, is_cut);
  if (!page.streams) page.poster = poster_of(splats, page);
}

}  // namespace splat
