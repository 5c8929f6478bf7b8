#include "formats/models/sog_levels.h"

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/json_reader.h"
#include "base/parallel.h"
#include "formats/models/notes.h"
#include "formats/models/sog.h"
#include "model/edit.h"
#include "splat/error.h"

namespace splat {
namespace {

Bounds bounds_of_node(const JsonReader& node) {
  Bounds bounds;
  for (const char* key : {"min", "max"}) {
    const std::vector<double> corner = node.member("bound").member(key).numbers(3);
    bounds.include(each_of(Vec3d{corner[0], corner[1], corner[2]}, finite_float));
  }
  return bounds;
}

// Other writers state none. This is about that of so many splats, spread over a surface in the box.
double guessed_error(const Bounds& bounds, size_t count) {
  const auto [x, y, z] = bounds.size();
  return 0.3 * std::sqrt((x * y + y * z + z * x) / static_cast<double>(count + 1));
}

}  // namespace

SogLevels::SogLevels(const ModelSource& source, Fetch fetch)
    : source_{source.path}, fetch_(std::move(fetch)) {
  const JsonReader index = read_sog_index(source, source.bytes);
  for (const JsonReader& name : index.member("filenames").items()) files_.push_back(name.text());
  add_leaves(index.member("tree"), 0);
  if (finest_count() == 0) source.fail("is a streamed SOG with no splats");
  first_origin_ = notes_.origin = read_chunk(places_[0][0].file).origin;
  if (const std::optional<JsonReader> sky = index.find("environment")) {
    files_.push_back(sky->text());
    places_.push_back({{files_.size() - 1, 0}});
    leaves_.push_back({{{}, {}}, {{read_chunk(files_.size() - 1).splats.size(), 0}}});
  }
  read_notes_members(index.find("extras"), notes_);
}

void SogLevels::add_leaves(const JsonReader& node, int depth) {
  if (depth > sog::kMaxTreeDepth) node.fail("is nested too deeply");
  if (const std::optional<JsonReader> children = node.find("children")) {
    for (const JsonReader& child : children->items()) add_leaves(child, depth + 1);
  }
  const std::optional<JsonReader> levels = node.find("lods");
  if (!levels) return;
  auto runs = levels->members();
  std::ranges::stable_sort(runs, {}, [](const auto& run) { return run.first.size(); });
  LeafLevels leaf{bounds_of_node(node), {}};
  std::vector<Place> places;
  for (const auto& [level, run] : runs) {
    const size_t count = run.member("count").whole_number(0, kMaxModelSplats);
    if (!places.empty() && count >= leaf.steps.front().count) continue;
    const std::optional<JsonReader> stated = run.find("error");
    const double error = stated ? stated->number() : guessed_error(leaf.bounds, count);
    const double finer = places.empty() ? 0 : leaf.steps.front().error;
    const size_t file = run.member("file").whole_number(0, static_cast<int>(files_.size()) - 1);
    const size_t offset = run.member("offset").whole_number(0, kMaxModelSplats);
    leaf.steps.insert(leaf.steps.begin(), {count, greater(error, finer)});
    places.insert(places.begin(), {file, offset});
  }
  if (places.empty()) return;
  leaves_.push_back(std::move(leaf));
  places_.push_back(std::move(places));
}

ModelFile SogLevels::read_chunk(size_t file) const {
  return read_sog_chunk(source_, files_[file], fetch_);
}

std::vector<LevelSource::Answer> SogLevels::read(std::span<const Wish> wishes) const {
  std::map<size_t, std::vector<size_t>> by_file;
  for (size_t k = 0; k < wishes.size(); ++k)
    by_file[places_[wishes[k].leaf][wishes[k].step].file].push_back(k);
  const std::vector<std::pair<size_t, std::vector<size_t>>> jobs(by_file.begin(), by_file.end());
  std::vector<Answer> answers(wishes.size());
  parallel_each(jobs.size(), [&](size_t job) {
    const auto& [file, wanted] = jobs[job];
    try {
      const ModelFile chunk = read_chunk(file);
      for (const size_t k : wanted) {
        const auto [leaf, step] = wishes[k];
        const size_t offset = places_[leaf][step].offset;
        const size_t count = leaves_[leaf].steps[step].count;
        if (offset + count > chunk.splats.size())
          source_.fail("has a run that goes past the end of its chunk");
        Splats& part = answers[k].splats.emplace(sliced(chunk.splats, offset, count));
        for (Vec3f& mean : part.means) mean += (chunk.origin - first_origin_).as<float>();
        keep_if(part, [&](size_t i) { return is_finite(part, i); });
      }
    } catch (const Error& error) {
      for (const size_t k : wanted) answers[k] = {.failure = error.what()};
    }
  });
  return answers;
}

std::unique_ptr<SogLevels> open_sog_levels(const fs::path& path) {
  if (path.filename() != sog::kIndexName || !is_file(path)) return nullptr;
  const std::string text = read_file(path, sog::kMaxIndexBytes + 1);
  return std::make_unique<SogLevels>(ModelSource{path, text}, fetch_beside(path));
}

}  // namespace splat
