#include "run/keeping.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/temporary_folder.h"
#include "formats/models/model.h"
#include "run/inputs.h"
#include "run/pictures.h"

namespace splat {

std::string failure_of(const std::function<void()>& write) {
  try {
    write();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void write_or_rescue(const fs::path& path, const Splats& splats, const WriteOptions& notes) {
  const std::string failure = failure_of([&] { write_model(path, splats, notes); });
  if (failure.empty()) return;
  fs::path other;
  const std::string again = failure_of([&] {
    other = make_private_folder("splat-rescued-") / path.filename();
    write_model(other, splats, notes);
  });
  if (again.empty()) throw work_error("{}; the model is in {} instead", failure, other.string());
  std::error_code ignored;
  fs::remove(other.parent_path(), ignored);
  throw Error(failure);
}

void remove_checkpoint(const RunFolder& run) {
  const fs::path latest = run / kCheckpointFile;
  std::error_code ignored;
  const auto is_saved = [&](const fs::path& file) {
    return file != latest && fs::equivalent(file, latest, ignored);
  };
  if (std::ranges::none_of(files_of_run(run.path()), is_saved)) fs::remove(latest, ignored);
}

void Keeper::plan(const Settings& planned) {
  planned_ = planned;
  reserve(planned.max_splats);
}

void Keeper::follow(size_t splats) {
  if (splats <= reserved_) return;
  if (failure_of([&] { reserve(splats + splats / 4); }).empty()) return;
  if (const std::string failure = failure_of([&] { reserve(splats); }); !failure.empty())
    observer_.warn(failure);
}

void Keeper::reserve(size_t splats) {
  reserved_ = splats;
  const bool refines =
      planned_.refine.exposure != Switch::off || planned_.refine.poses != Switch::off;
  run_.reserve(splats, planned_.sh_degree, refines ? dataset_.train.size() : 0);
}

void Keeper::save(const Checkpoint& checkpoint, bool asked, bool is_last) {
  const fs::path latest = run_ / kCheckpointFile;
  if (is_last) run_.release_reserve();
  failure_ = failure_of([&] {
    write_checkpoint(latest, checkpoint);
    run_.keep();
    if (!asked) return;
    const fs::path own = run_ / fmt::format("checkpoint-{}.bin", checkpoint.position.step);
    std::error_code no_links;
    fs::create_hard_link(latest, own, no_links);
    if (no_links) write_checkpoint(own, checkpoint);
    sync_path(run_.path());
    observer_.note("Saved " + own.string());
  });
  if (!failure_.empty() && !is_last) observer_.warn(failure_ + "; carrying on without it");
}

void Keeper::stop(Engine& engine, const TrainReport& report) {
  run_.keep();
  if (failure_.empty()) {
    // The checkpoint holds the log too.
    failure_of([&] { write_file(run_ / kLogFile, log_csv(report.log)); });
    return;
  }
  // A model takes a third of a checkpoint's room.
  const fs::path model = run_ / kUnfinishedFile;
  const std::string lost = failure_of([&] {
    write_or_rescue(model, engine.splats(), notes_of(planned_, dataset_.origin, report.sky));
  });
  throw work_error(
      "interrupted after step {}; {}; {}", report.steps, failure_,
      lost.empty() ? "the model so far is in " + model.string() + ", for --from" : lost);
}

}  // namespace splat
