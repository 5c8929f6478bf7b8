#include "bench/findings/folder.h"

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "bench/findings/conclusion.h"

namespace splat::bench {
namespace {

auto find_id(std::map<fs::path, Finding>& findings, const std::string& id) {
  return std::ranges::find_if(findings, [&](const auto& entry) { return entry.second.id == id; });
}

template <class T>
void add_missing(std::vector<T>& into, const std::vector<T>& from) {
  for (const T& item : from) {
    if (std::ranges::find(into, item) == into.end()) into.push_back(item);
  }
}

// For figures and configurations. Those of no run are added, never replaced.
template <class Part>
void take_parts(std::vector<Part>& into, std::vector<Part> from, const std::string& run) {
  if (!run.empty()) std::erase_if(into, [&](const Part& part) { return part.run == run; });
  std::erase_if(from, [&](const Part& part) { return part.run != run; });
  add_missing(into, from);
}

}  // namespace

std::map<fs::path, Finding> read_findings(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw FileError(folder, error.message());
  std::map<fs::path, Finding> findings;
  for (const fs::path& path : entries) {
    if (lower_extension(path) != ".toml" || path.filename().string().starts_with('.')) continue;
    Finding finding = read_finding(path);
    if (const auto twin = find_id(findings, finding.id); twin != findings.end()) {
      throw file_error(path, "{} has the id '{}' too", twin->first.string(), finding.id);
    }
    findings.emplace(path, std::move(finding));
  }
  return findings;
}

void merge(Finding& into, const Finding& from) {
  const auto take = [&](const std::string& run) {
    take_parts(into.figures, from.figures, run);
    take_parts(into.configurations, from.configurations, run);
  };
  take("");
  for (const Run& run : from.runs) {
    if (const auto old = std::ranges::find(into.runs, run.name, &Run::name);
        old != into.runs.end()) {
      if (old->date > run.date) continue;
      into.runs.erase(old);
    }
    into.runs.insert(std::ranges::upper_bound(into.runs, run.date, {}, &Run::date), run);
    take(run.name);
  }
  add_missing(into.tags, from.tags);
  add_missing(into.related, from.related);
  if (into.notes.find(from.notes) == std::string::npos) {
    into.notes += (into.notes.empty() ? "" : "\n\n") + from.notes;
  }
  conclude(into);
}

void store_findings(const fs::path& folder, std::span<const Finding> findings) {
  make_folder(folder);
  std::map<fs::path, Finding> stored = read_findings(folder);
  for (const Finding& finding : findings) {
    auto entry = find_id(stored, finding.id);
    if (entry != stored.end()) {
      merge(entry->second, finding);
    } else {
      const fs::path path = folder / (finding.id + ".toml");
      if (stored.contains(path)) {
        throw file_error(path, "its id is not '{}'; rename the file", finding.id);
      }
      entry = stored.emplace(path, finding).first;
    }
    write_finding(entry->first, entry->second);
  }
}

}  // namespace splat::bench
