#include "cli/importing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "cli/console.h"
#include "cli/interrupts.h"
#include "raster/engine.h"
#include "sfm/import.h"
#include "train/engines.h"

namespace splat::cli {
namespace {

// Makes runs that start together on one input take turns, so that only the first finds its poses.
class ImportTurn {
 public:
  explicit ImportTurn(const capture::Source& source)
      : lock_(open(source.path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (flock(lock_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
    note("Waiting for another splat train to find the poses of " + source.given.string());
    flock(lock_, LOCK_EX);
  }
  ImportTurn(const ImportTurn&) = delete;
  ImportTurn& operator=(const ImportTurn&) = delete;
  ~ImportTurn() { close(lock_); }

 private:
  int lock_;
};

}  // namespace

void import_if_unposed(const std::filesystem::path& data, const Settings& settings) {
  const std::optional<capture::Source> source = capture::find_source(data);
  if (!source) return;
  const ImportTurn turn(*source);
  // A device that cannot be used is better known now than after minutes of COLMAP.
  if (!capture::find_kept(*source)) {
    make_engine(engine_request(settings));
    catch_interrupts();
  }
  ProgressBar bar;
  try {
    capture::import_source(
        *source, {.note = note,
                  .warn = warn,
                  .progress = [&](double share, std::string_view text) { bar.show(share, text); },
                  .stop = interrupted});
  } catch (const capture::Interrupted&) {
    throw Error("interrupted while finding the camera poses; the same command carries on");
  }
}

}  // namespace splat::cli
