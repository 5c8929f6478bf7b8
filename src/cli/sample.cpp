#include "data/sample/sample.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/results.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

namespace fs = std::filesystem;

// A failure leaves the folder empty, so that the same command can be tried again.
void write_whole_sample(const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw UsageError(folder.string() + " already exists; choose a new or empty folder");
  }
  try {
    write_sample(folder);
  } catch (const FileError&) {
    std::error_code ignored;
    for (const char* name : {"train", "val", "transforms_val.json"})
      fs::remove_all(folder / name, ignored);
    throw;
  }
}

int run_sample(const Arguments& arguments) {
  const fs::path folder = arguments.text("DIR");
  write_whole_sample(folder);
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  const bool json = arguments.has("--json");
  print_outcome(json,
                json ? files_json(folder, files) : "Wrote the sample scene to " + folder.string());
  return 0;
}

}  // namespace

Command sample_command() {
  return {
      "sample",
      "Write the built-in sample scene as a dataset.",
      {{.name = "DIR", .help = "A new or empty folder.", .required = true}, threads_parameter()},
      run_sample};
}

}  // namespace splat::cli
