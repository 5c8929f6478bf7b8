#include "data/sample/sample.h"

#include <algorithm>

#include "run/jobs.h"
#include "run/json.h"
#include "splat/error.h"

namespace splat {

Report run_sample(const fs::path& folder, Observer& observer) {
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
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return observer.report("Wrote the sample scene to " + folder.string(),
                         indented({{"folder", folder.string()}, {"files", files}}));
}

}  // namespace splat
