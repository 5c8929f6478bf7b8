#include "run/meshing.h"

#include <map>

#include "base/files.h"
#include "blocks/jobs.h"
#include "blocks/plan.h"
#include "data/file_finder.h"
#include "run/run_folder.h"

namespace splat::blocks {
namespace {

std::vector<mesh::Part> blocks_of(const fs::path& run, std::span<const View> views) {
  const fs::path file = run / kBlocksFolder / kPlanFile;
  if (run.empty() || !is_there(file)) return {};
  const Plan plan = plan_of(JsonReader(file));
  const std::vector<std::string> identities = identities_of(views);
  std::map<std::string_view, const View*> known;
  for (size_t i = 0; i < views.size(); ++i) known.emplace(identities[i], &views[i]);
  std::vector<mesh::Part> parts;
  for (const Block& block : plan.blocks) {
    mesh::Part& part = parts.emplace_back(mesh::Part{block.cell, {}});
    for (const size_t view : block.views) {
      const auto found = known.find(plan.views[view].identity);
      if (found != known.end()) part.views.push_back(*found->second);
    }
  }
  return parts;
}

}  // namespace

Report run_mesh(const v1::MeshJob& job, const SettingSources& sources, Observer& observer) {
  return splat::run_mesh(job, sources, observer, blocks_of);
}

}  // namespace splat::blocks
