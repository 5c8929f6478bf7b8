#include "run/meshing.h"

#include "base/errors.h"
#include "base/files.h"
#include "base/threads.h"
#include "config/effect.h"
#include "formats/meshes/mesh_file.h"
#include "run/allowed.h"
#include "run/edits.h"
#include "run/json.h"
#include "run/overwriting.h"
#include "run/staging.h"
#include "run/subject.h"
#include "train/engines.h"

namespace splat {
namespace {

fs::path edits_for(const v1::MeshJob& job) {
  const fs::path saved = edits_file_of(job.model);
  require_effect(!job.no_edits || job.edits.empty(), "--edits", "with --no-edits");
  require_effect(!job.no_edits || is_file(saved), "--no-edits", ": the model has no saved edits");
  if (!job.edits.empty() || job.no_edits) return job.edits;
  return is_file(saved) ? saved : fs::path();
}

// Checks all that can be before the model is read.
void check_mesh_job(const v1::MeshJob& job, const fs::path& edits) {
  kFaces.check(job.faces);
  kVoxel.check(job.voxel);
  require_given(!job.model.empty(), "MODEL");
  require_given(!job.output.empty(), "--output");
  mesh_format_of(job.output);
  protect_inputs({job.model, job.data, {{"--edits", edits}}}, {&job.output, 1});
  if (run_of(job.output) != job.output) {
    throw usage_error("{} would be taken for the run's own model; choose another name",
                      job.output.string());
  }
  [[maybe_unused]] const FileWriter trial(job.output);
}

Dataset photos_of(const Subject& subject, const fs::path& data) {
  if (data.empty() && subject.model.history.data.empty()) {
    throw file_error(subject.path,
                     "has no cameras, and a mesh is made from their views; give the run's folder, "
                     "or its dataset with --data");
  }
  Dataset dataset = open_dataset_for(subject.model, data, subject.settings, Decode::on_demand);
  subject.observer.warn_all(dataset.warnings);
  return dataset;
}

void move_into_world(Mesh& mesh, Vec3d& origin, const World& world) {
  const Similarity by = world.from_model();
  for (Vec3f& position : mesh.positions) position = by(position.as<double>()).as<float>();
  if (origin != Vec3d{}) origin = by.linear * origin - by.shift;
}

Report mesh_report(const v1::MeshJob& job, const mesh::Result& result, double unit, bool in_metres,
                   EngineKind kind, const Observer& observer) {
  const Mesh& mesh = result.mesh;
  const double voxel = unit * result.sizes.voxel;
  const uintmax_t bytes = fs::file_size(job.output);
  const OrderedJson json{{"faces", mesh.faces.size()},
                         {"vertices", mesh.positions.size()},
                         {"fused_faces", result.fused_faces},
                         {"voxel", voxel},
                         {"in_metres", in_metres},
                         {"bytes", bytes},
                         {"device", name_of(kind)},
                         {"stage_seconds", result.seconds},
                         {"seconds", observer.seconds()}};
  return observer.report(
      fmt::format("Wrote {} faces, from voxels of {:.2g}{}, to {} ({:.2f} MB) in {:.1f} s.",
                  mesh.faces.size(), voxel, in_metres ? " m" : "", job.output.string(),
                  static_cast<double>(bytes) / 1e6, observer.seconds()),
      indented(json));
}

}  // namespace

std::unique_ptr<Engine> meshing_engine(Settings settings) {
  settings.backend.clear();
  if (settings.device == DeviceChoice::vulkan) {
    settings.device = DeviceChoice::cpu;
    settings.device_index.reset();
  } else if (settings.device == DeviceChoice::automatic) {
    settings.device =
        describe(EngineKind::cuda).unavailable.empty() ? DeviceChoice::cuda : DeviceChoice::cpu;
  }
  return viewing_engine(Splats(), settings);
}

Report run_mesh(const v1::MeshJob& job, const SettingSources& sources, Observer& observer,
                const PartsOf& parts_of) {
  const ConvertJob as_convert{
      .crop = job.crop, .world = job.world, .distance = job.distance, .subject = job.subject};
  check_edits(as_convert);
  const Settings asked = load_settings(sources, Purpose::render);
  if (asked.device == DeviceChoice::vulkan)
    throw UsageError("a mesh is made with --device cuda or cpu, whatever trained the model");
  const fs::path edits = edits_for(job);
  check_mesh_job(job, edits);
  std::vector<edits::Edit> list = saved_edits(edits);
  auto starting = in_background([&] { return meshing_engine(asked); });

  const Subject subject = subject_of(job.model, open_model(job.model, SpzAxes::rdf, 0), sources,
                                     Purpose::render, observer);
  const Splats& splats = subject.model.state.splats;
  const History& history = subject.model.history;
  const Dataset dataset = photos_of(subject, job.data);
  if (!list.empty() && job.edits.empty())
    observer.note(
        fmt::format("Applying the edits in {}; --no-edits leaves them out.", edits.string()));
  std::ranges::move(edits_of(as_convert, subject.model), std::back_inserter(list));
  Site site = list.empty() ? Site() : site_of(subject.model, Cameras::unwanted, observer, job.data);
  site.views = dataset.train;
  const Edited edited = edited_by(list, {splats, history.sky, site}, job.model);
  MeshNotes notes{history.origin, edited.is_in_world};
  if (edited.is_in_world && notes.origin != Vec3d{} && !edited.world.keeps_survey())
    throw UsageError("levelling or scaling this model would spoil its survey's coordinates");

  std::vector<mesh::Part> parts = parts_of(history.run, dataset.train);
  if (parts.empty()) parts = {{{}, dataset.train}};
  const double unit = edited.is_in_world ? edited.world.from_model().scale() : 1;
  const std::unique_ptr<Engine> engine = starting.get();
  mesh::Result result =
      mesh::build(*engine, {splats, history.sky, edited.dropped, std::move(parts),
                            response_of(dataset, history), asked.max_memory, job.voxel, unit,
                            job.faces, [&](double done, std::string_view stage) {
                              observer.check();
                              observer.show(done, stage);
                            }});
  if (edited.is_in_world) move_into_world(result.mesh, notes.origin, edited.world);
  write_mesh(job.output, result.mesh, notes);
  if (result.sizes.is_held_by_memory)
    observer.notice("The voxels are larger than the photos allow, to fit in memory.");
  if (!history.run.empty() && !subject.settings.surface)
    observer.note("Training with --surface would give a smoother and more exact mesh.");
  return mesh_report(job, result, unit, edited.is_in_world && edited.world.metres_per_unit,
                     engine->kind(), observer);
}

}  // namespace splat
