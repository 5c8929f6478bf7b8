#include <cstdlib>

#include "cli/commands.h"
#include "cli/console.h"
#include "run/jobs.h"

namespace splat::cli {

Command poses_command() {
  Parameter device = named_flag("--device");
  device.help =
      "Where to find them.\nTakes auto, cuda, cuda:N or cpu; the default is CUDA where it works.\n"
      "With vulkan, the CPU finds them.";
  return {"poses",
          "Find the camera poses of a video or photos, and write a COLMAP dataset.",
          {required("INPUT", "A video, or a folder of photos or videos."),
           output("The dataset's folder. The default is where train keeps poses.", "DIR"),
           sfm_parameter(), device, named_flag("--seed"), named_flag("--threads")},
          [](const Arguments& given) {
            // Each of the driver's eight queues takes 11 ms to make and end, and we use four.
            setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", /*replace=*/0);
            const PosesJob job{given.text("INPUT"), given.text("--output"), given.text("--sfm")};
            return deliver(given, run_poses(job, given.sources, console()));
          }};
}

}  // namespace splat::cli
