#include <bit>

#include "binding.h"

namespace splat::v1 {
namespace {

// See _torch_loss.py. Arrays cross as addresses.
ExtraLoss call_loss(nb::handle loss, const LossStep& now) {
  using Addresses = std::array<uintptr_t, 3>;
  const nb::object draw = nb::cpp_function([&](Addresses layers) {
    without_gil([&] { now.draw(std::bit_cast<Layers<float>>(layers)); });
  });
  const nb::object result =
      loss(nb::make_tuple(now.view, now.step, lens_of(now.camera), now.camera.world_to_camera),
           now.cuda_card, now.steepest, draw);
  return {nb::cast<double>(result[0]),
          std::bit_cast<Layers<const float>>(nb::cast<Addresses>(result[1]))};
}

nb::tuple run_training(const nb::dict& keywords, const Dataset* dataset, nb::handle options,
                       nb::handle callback, nb::handle loss) {
  TrainJob job;
  Keywords{keywords}("dataset", job.data)("output", job.output)("export", job.exports)(
      "resume", job.resume)("stop_at", job.stop_at)("view", job.view)("host", job.host)(
      "port", job.port)("sfm", job.sfm);
  // The first Ctrl-C ends the run as the callback can, so that its model is kept. Finding poses
  // calls no callback, so there it goes straight through.
  bool is_training = dataset != nullptr;
  nb::object interrupt = nb::none();
  const auto unless_interrupted = [&](const auto& call) {
    try {
      return call() && interrupt.is_none();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_KeyboardInterrupt) || !interrupt.is_none() || !is_training) throw;
      interrupt = nb::borrow(error.value());
      return false;
    }
  };
  Options watched = options_of(options);
  watched.poll = [&, poll = watched.poll] {
    const nb::gil_scoped_acquire gil;
    unless_interrupted([&] {
      poll();
      return true;
    });
  };
  if (!loss.is_none()) {
    // After Ctrl-C it is called again, as the steps before the next stop must still have it.
    watched.extra_loss = [&](const LossStep& now) {
      const nb::gil_scoped_acquire gil;
      is_training = true;
      std::optional<ExtraLoss> extra;
      while (!extra) unless_interrupted([&] { return (extra = call_loss(loss, now)).has_value(); });
      return *extra;
    };
  }
  const auto report = [&](const Progress& now) {
    const nb::gil_scoped_acquire gil;
    is_training = true;
    // Python may keep this function. It holds the GIL, so training cannot go on while it runs.
    const auto fetch = std::make_shared<std::function<Model()>>(now.model);
    const nb::object model = nb::cpp_function([fetch = std::weak_ptr(fetch)]() -> nb::object {
      if (const auto live = fetch.lock()) return tuple_of((*live)());
      return nb::none();
    });
    return unless_interrupted([&] {
      return nb::cast<bool>(
          callback(now.step, now.splats, now.fraction, now.seconds, now.loss, now.psnr, model));
    });
  };
  Trained trained = without_gil([&] {
    return dataset != nullptr ? train(*dataset, watched, report, job) : train(job, watched, report);
  });
  nb::list refined;
  for (const auto& [name, c, gain] : trained.refined) {
    refined.append(nb::make_tuple(text_of(name), lens_of(c), c.world_to_camera, gain));
  }
  return nb::make_tuple(tuple_of(std::move(trained.model)),
                        trained.scores ? nb::object(dict_of(*trained.scores)) : nb::none(),
                        trained.finished, trained.steps, trained.train_seconds, trained.device,
                        trained.config, refined,
                        trained.folder.empty() ? nb::none() : nb::cast(trained.folder),
                        trained.report.json, interrupt);
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train", run_training, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg().none());
}

}  // namespace splat::v1
