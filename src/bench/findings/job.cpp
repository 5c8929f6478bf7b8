#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/findings/folder.h"
#include "bench/findings/html.h"
#include "bench/jobs.h"
#include "splat/error.h"

namespace splat::bench {
namespace {

void add_findings(const fs::path& folder, std::vector<Finding>& findings) {
  const auto found = read_findings(folder);
  if (found.empty()) throw FileError(folder, "holds no findings (.toml files)");
  for (const auto& [path, finding] : found) findings.push_back(finding);
}

}  // namespace

Report run_findings(const v1::FindingsJob& job, Observer& observer) {
  if (job.output.empty() && job.merge.empty()) {
    throw UsageError("give -o SITE to write a site, or --merge FROM to add findings");
  }
  std::vector<Finding> added;
  for (const fs::path& other : job.merge) add_findings(other, added);
  if (!added.empty()) store_findings(job.folder, added);
  std::vector<Finding> findings;
  add_findings(job.folder, findings);
  if (!job.output.empty()) write_site(job.output, findings);

  std::string text;
  std::vector<std::string> verdicts;
  for (const Finding& finding : findings) {
    text += fmt::format("{:<12}{}\n", name_of(finding.verdict), finding.id);
    // Ids and verdicts hold nothing that JSON would have to escape.
    verdicts.push_back(fmt::format(R"("{}": "{}")", finding.id, name_of(finding.verdict)));
  }
  return observer.report(text, fmt::format(R"({{"verdicts": {{{}}}}})", fmt::join(verdicts, ", ")));
}

}  // namespace splat::bench
