#pragma once

#include <vector>

#include "cli/command.h"

namespace splat::cli {

Command train_command();
Command poses_command();
Command blocks_command();
Command eval_command();
Command render_command();
Command view_command();
Command convert_command();
Command mesh_command();
Command info_command();
Command sample_command();
Command bench_command();
Command gate_command();
Command findings_command();
Command completion_command();

// In the order of the help.
inline std::vector<Command> commands() {
  return {
      train_command(),    poses_command(),      blocks_command(),  eval_command(),
      render_command(),   view_command(),       convert_command(), mesh_command(),
      info_command(),     sample_command(),     bench_command(),   gate_command(),
      findings_command(), completion_command(),
  };
}

}  // namespace splat::cli
