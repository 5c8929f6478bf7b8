#include "sfm/import/own_solver.h"

#include <fmt/format.h>

#include "sfm/import/key.h"
#include "sfm/import/progress.h"
#include "sfm/import/stages_file.h"

namespace splat::capture {
namespace {

// The workspace is already that of these very photos and videos, but not of their masks.
std::string origin_of(const Pictures& pictures, const sfm::SolveOptions& options) {
  Key masks;
  for (const Picture& picture : pictures.all) {
    masks.add(picture.name);
    if (!picture.mask.empty()) masks.add_file(picture.mask);
  }
  return fmt::format("{} {} {}", options.card ? "cuda" : "cpu", options.seed, masks.text());
}

}  // namespace

sfm::Reconstruction solve_with_splat(const Pictures& pictures, const fs::path& folder,
                                     const sfm::SolveOptions& options, Progress& progress) {
  const Hooks& hooks = progress.hooks();
  const fs::path file = folder / kStagesFile;
  sfm::Finished finished;
  try {
    if (fs::exists(file))
      finished = read_stages(file, origin_of(pictures, options), pictures.shoot);
  } catch (const FileError& error) {
    hooks.warn(fmt::format("{}; doing its stages again", error.what()));
  }
  const auto stages = [&] { return (finished.features ? 1 : 0) + (finished.matches ? 1 : 0); };
  const int stages_kept = stages();
  if (stages_kept > 0) {
    hooks.note(fmt::format("Using the features {}that were found before.",
                           finished.matches ? "and matches " : ""));
  }
  sfm::Watchers watchers{
      [&](std::string_view stage, double done) { progress.show(stage, done); },
      [&](std::string_view stage, std::string_view result) { progress.finish(stage, result); }};
  if (hooks.glimpse) {
    watchers.glimpse = [&](sfm::Glimpse now) { hooks.glimpse(as_shown(std::move(now), pictures)); };
  }
  try {
    const auto read = [&](size_t picture) { return read_picture(pictures, picture); };
    return sfm::solve(pictures.shoot, read, options, finished, watchers);
  } catch (...) {
    try {
      if (stages() > stages_kept) write_stages(file, origin_of(pictures, options), finished);
    } catch (const FileError& error) {
      hooks.warn(fmt::format("the finished stages are not kept: {}", error.what()));
    }
    throw;
  }
}

}  // namespace splat::capture
