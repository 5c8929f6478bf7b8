// The jobs that serve a page.
#pragma once

#include "run/run.h"
#include "viewer/lobby.h"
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
  RunPage(const v1::TrainJob& job, Serving serving);

  // Loads the run. If poses have to be found, the page opens and shows that.
  void load(Run& run);
  // Between that and the run's train().
  void attach(const Run& run, TrainHooks& hooks);
  // Goes on showing a finished run, until the observer stops it.
  void linger(Run& run, const RunResult& result, Observer& observer);

 private:
  Serving serving_;
  std::optional<Lobby> lobby_;  // It outlasts the server.
  std::unique_ptr<Server> server_;
  std::optional<Viewer> page_;
};

}  // namespace splat::viewer
