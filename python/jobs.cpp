// The commands. Each takes a function's arguments by name, and gives the command's JSON.
#include "binding.h"

namespace splat::v1 {
namespace {

PosesJob poses_job(const Keywords& take) {
  PosesJob job;
  take("input", job.data)("output", job.output)("sfm", job.sfm);
  return job;
}

PlanJob plan_job(const Keywords& take) {
  PlanJob job;
  take("dataset", job.data)("output", job.output)("count", job.count)("export", job.exports)(
      "sfm", job.sfm);
  return job;
}

BlockJob block_job(const Keywords& take) {
  BlockJob job;
  take("run", job.run)("index", job.index);
  return job;
}

Path merge_job(const Keywords& take) {
  Path run;
  take("run", run);
  return run;
}

EvalJob eval_job(const Keywords& take) {
  EvalJob job;
  take("model", job.model)("dataset", job.data)("split", job.split)("output", job.output);
  take("align", job.align)("lpips", job.lpips)("lpips_weights", job.lpips_weights);
  return job;
}

RenderJob render_job(const Keywords& take) {
  RenderJob job;
  take("model", job.model)("output", job.output)("dataset", job.data)("cameras", job.cameras);
  take("orbit", job.orbit)("path", job.path)("through", job.through)("split", job.split);
  take("format", job.format)("depth", job.depth)("alpha", job.alpha)("size", job.size);
  take("frames", job.frames)("fps", job.fps)("up", job.up)("target", job.target);
  take("radius", job.radius)("height", job.height)("keyframes", job.keyframes)("top", job.top);
  take("edits", job.edits)("subject", job.subject);
  return job;
}

ViewJob view_job(const Keywords& take) {
  ViewJob job;
  take("model", job.model)("dataset", job.data)("host", job.host)("port", job.port)("up", job.up);
  return job;
}

ConvertJob convert_job(const Keywords& take) {
  ConvertJob job;
  take("model", job.model)("output", job.output)("sh_degree", job.sh_degree)("crop", job.crop);
  take("min_opacity", job.min_opacity)("upright", job.upright)("drop_origin", job.drop_origin);
  take("format_version", job.format_version)("spz_axes", job.spz_axes)("drop_sky", job.drop_sky);
  take("crop_turn", job.crop_turn)("sphere", job.sphere)("invert", job.invert);
  take("scale", job.scale)("turn", job.turn)("move", job.move)("world", job.world);
  take("distance", job.distance)("gps_origin", job.gps_origin)("subject", job.subject);
  take("drop_floaters", job.drop_floaters)("edits", job.edits)("merge", job.merge);
  take("points", job.points)("title", job.title)("spin", job.spin)("stream", job.stream);
  return job;
}

MeshJob mesh_job(const Keywords& take) {
  MeshJob job;
  take("model", job.model)("output", job.output)("dataset", job.data)("faces", job.faces);
  take("voxel", job.voxel)("world", job.world)("distance", job.distance)("crop", job.crop);
  take("subject", job.subject)("edits", job.edits)("no_edits", job.no_edits);
  return job;
}

SampleJob sample_job(const Keywords& take) {
  SampleJob job;
  take("folder", job.folder)("scene", job.scene)("nuisance", job.nuisances)("width", job.width);
  take("views", job.views)("depth", job.depth);
  return job;
}

Path info_job(const Keywords& take) {
  Path path;
  take("path", path);
  return path;
}

BenchJob bench_job(const Keywords& take) {
  BenchJob job;
  take("model", job.model)("dataset", job.data)("against", job.against)("parity", job.parity);
  take("sweep", job.sweep)("output", job.output)("no_gate", job.no_gate);
  take("calibrate", job.calibrate)("findings", job.findings)("label", job.label);
  return job;
}

GateJob gate_job(const Keywords& take) {
  GateJob job;
  take("dataset", job.data)("against", job.against)("findings", job.findings)("label", job.label);
  take("more_data", job.more_data)("score", job.score)("align", job.align)("lpips", job.lpips);
  take("lpips_weights", job.lpips_weights);
  return job;
}

template <class AnyJob>
void bind_job(nb::module_& module, const char* name, AnyJob (*read)(const Keywords&),
              Report (*work)(const AnyJob&, const Options&)) {
  module.def(name, [=](const nb::dict& keywords, nb::handle options) {
    return without_gil([&, job = read({keywords}), options = options_of(options)] {
      return work(job, options).json;
    });
  });
}

}  // namespace

void bind_jobs(nb::module_& module) {
  bind_job(module, "poses", poses_job, poses);
  bind_job(module, "plan_blocks", plan_job, plan_blocks);
  bind_job(module, "train_blocks", block_job, train_blocks);
  bind_job(module, "merge_blocks", merge_job, merge_blocks);
  bind_job(module, "evaluate_files", eval_job, evaluate);
  bind_job(module, "render", render_job, render);
  bind_job(module, "convert", convert_job, convert);
  bind_job(module, "mesh", mesh_job, mesh);
  bind_job(module, "write_sample", sample_job, write_sample);
  bind_job(module, "info", info_job, info);
  bind_job(module, "bench_files", bench_job, bench);
  bind_job(module, "gate", gate_job, gate);
  module.def("view", [](const nb::dict& keywords, nb::handle options) {
    without_gil(
        [job = view_job({keywords}), options = options_of(options)] { view(job, options); });
  });
  module.def("evaluate", [](const nb::dict& keywords, nb::handle model, const Dataset& dataset,
                            nb::handle options, int split) {
    return dict_of(without_gil(
        [&, job = eval_job({keywords}), model = model_of(model), options = options_of(options)] {
          return evaluate(model, dataset, options,
                          split < 0 ? std::nullopt : std::optional(static_cast<Split>(split)), job);
        }));
  });
  module.def("bench", [](const nb::dict& keywords, nb::handle model, const Dataset& dataset,
                         nb::handle options) {
    return without_gil(
        [&, job = bench_job({keywords}), model = model_of(model), options = options_of(options)] {
          return bench(model, dataset, options, job).json;
        });
  });
  module.def("findings", [](const Path& folder, const std::optional<Path>& output,
                            const std::vector<Path>& merge) {
    return without_gil([&] { return findings({folder, output.value_or(""), merge}).json; });
  });
}

}  // namespace splat::v1
