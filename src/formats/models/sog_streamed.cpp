// PlayCanvas's streamed SOG: a tree whose leaves name, for each level of detail, a run of splats in
// one of many SOG models.
#include <map>
#include <utility>

#include "base/json_reader.h"
#include "formats/models/formats.h"
#include "formats/models/notes.h"
#include "formats/models/sog.h"
#include "model/edit.h"

namespace splat {
namespace {

// The runs of the finest level, by the name of their file.
using RunsByFile = std::map<std::string, std::vector<JsonReader>>;

void gather_runs(const JsonReader& node, const std::vector<JsonReader>& names, int depth,
                 RunsByFile& runs) {
  if (depth > sog::kMaxTreeDepth) node.fail("is nested too deeply");
  const std::optional<JsonReader> levels = node.find("lods");
  if (const std::optional<JsonReader> run = levels ? levels->find("0") : std::nullopt) {
    const int file = run->member("file").whole_number(0, static_cast<int>(names.size()) - 1);
    runs[names[file].text()].push_back(*run);
  }
  if (const std::optional<JsonReader> children = node.find("children")) {
    for (const JsonReader& child : children->items()) gather_runs(child, names, depth + 1, runs);
  }
}

void keep_runs(Splats& splats, const std::vector<JsonReader>& runs) {
  const int size = static_cast<int>(splats.size());
  std::vector<bool> kept(size);
  for (const JsonReader& run : runs) {
    const int first = run.member("offset").whole_number(0, size);
    const int end = first + run.member("count").whole_number(0, size - first);
    for (int i = first; i < end; ++i) {
      if (kept[i]) run.fail("overlaps another run");
      kept[i] = true;
    }
  }
  keep_if(splats, [&](size_t i) { return kept[i]; });
}

}  // namespace

JsonReader read_sog_index(const ModelSource& source, std::string_view text) {
  JsonReader index = source.parse_json(text, sog::kMaxIndexBytes);
  if (const auto version = index.find("version"); version && version->number() != 1) {
    version->fail("must be 1");
  }
  return index;
}

ModelFile read_sog_chunk(const ModelSource& source, const std::string& name, const Fetch& fetch) {
  const std::string folder = name.substr(0, name.rfind('/') + 1);
  return read_sog(source, [&](const std::string& file) {
    return fetch(file == sog::kMetaName ? name : folder + file);
  });
}

ModelFile read_streamed_sog(const ModelSource& source, const Fetch& fetch) {
  const JsonReader index = read_sog_index(source, fetch(sog::kIndexName));
  RunsByFile runs;
  gather_runs(index.member("tree"), index.member("filenames").items(), 0, runs);
  if (runs.empty()) source.fail("is a streamed SOG with no splats at its finest level");

  ModelFile model{ModelFormat::sog};
  std::vector<Splats> parts;
  uint64_t decoded = 0;
  uint64_t stored_bytes = 0;
  const auto add = [&](const std::string& name, const std::vector<JsonReader>* wanted) {
    ModelFile part = read_sog_chunk(source, name, [&](const std::string& file) {
      std::string bytes = fetch(file);
      stored_bytes += bytes.size();
      return bytes;
    });
    decoded += part.splats.size();
    int& degree = model.splats.sh_degree;
    degree = std::max(degree, part.splats.sh_degree);
    source.check_packing(decoded, degree, stored_bytes);
    if (wanted != nullptr) keep_runs(part.splats, *wanted);
    if (parts.empty()) {
      model.origin = part.origin;
      model.splats.antialiased = part.splats.antialiased;
    }
    for (Vec3f& mean : part.splats.means) mean += (part.origin - model.origin).as<float>();
    parts.push_back(std::move(part.splats));
    for (const std::string& warning : part.warnings) {
      if (std::ranges::count(model.warnings, warning) == 0) model.warnings.push_back(warning);
    }
  };
  for (const auto& [name, wanted] : runs) add(name, &wanted);
  // The sky lies outside the tree.
  if (const std::optional<JsonReader> sky = index.find("environment")) add(sky->text(), nullptr);
  // Each part is freed once it is copied, so memory never holds the model twice.
  reserve(model.splats, decoded);
  for (Splats& part : parts) {
    set_sh_degree(part, model.splats.sh_degree);
    append(model.splats, std::exchange(part, {}));
  }
  read_notes_members(index.find("extras"), model);
  return model;
}

}  // namespace splat
