#include "io/datasets/sample.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"

namespace splat::cli {
namespace {

int run_sample(const Arguments& arguments) {
  const std::filesystem::path folder = arguments.text("DIR");
  write_sample(folder);
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  print_result(arguments.has("--json") ? files_json(folder, files)
                                       : "Wrote the sample scene to " + folder.string());
  return 0;
}

}  // namespace

Command sample_command() {
  return {"sample",
          "Write the built-in sample scene as a dataset.",
          {{.name = "DIR", .help = "A new or empty folder.", .required = true}},
          run_sample};
}

}  // namespace splat::cli
