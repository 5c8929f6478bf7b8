// The jobs that serve a page.
#pragma once

#include "run/run.h"
#include "viewer/viewer.h"

namespace splat::viewer {

// Is given the page's address, once it answers.
using Serving = std::function<void(const std::string&)>;

// Until the observer stops it.
void run_view(v1::ViewJob job, const SettingSources& sources, Observer& observer,
              const Serving& serving);

// The page that shows a run, if its job asks for one.
class RunPage {
 public:
  // Takes the port, so that a mistake is known before any work is done.
  explicit RunPage(const v1::TrainJob& job);

  // Between the run's load() and its train().
  void attach(const Run& run, TrainHooks& hooks, const Serving& serving);
  // Goes on showing a finished run, until the observer stops it.
  void linger(const Run& run, const RunResult& result, Observer& observer);

 private:
  std::unique_ptr<Server> server_;
  std::optional<Viewer> page_;
};

}  // namespace splat::viewer
