// A folder of findings, which runs accumulate in.
#pragma once

#include <map>
#include <span>

#include "base/fs.h"
#include "bench/findings/finding.h"

namespace splat::bench {

// The folder's .toml files. Throws FileError if one is not a finding, or two share an id.
std::map<fs::path, Finding> read_findings(const fs::path& folder);

// Adds `from`'s runs, tags, links and notes. Of two runs with one name the newer stays. The title
// stays; the verdict and the summary are drawn again from all the runs.
void merge(Finding& into, const Finding& from);

// Merges each finding into the folder's finding of that id, or starts <id>.toml.
void store_findings(const fs::path& folder, std::span<const Finding> findings);

}  // namespace splat::bench
