#include "run/view_names.h"

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/text_reader.h"
#include "data/file_finder.h"

namespace splat {
namespace {

std::string file_name(const std::string& photo, bool with_folders) {
  fs::path path = fs::path(photo).lexically_normal();
  if (has_photo_extension(path)) path.replace_extension();
  std::string text = with_folders ? path : path.filename();
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace

std::vector<View> views_called(std::span<const View> views, const std::string& name) {
  std::vector<View> found;
  for (const bool whole : {true, false}) {
    std::ranges::copy_if(views, std::back_inserter(found), [&](const View& view) {
      const fs::path path = view.name;
      return whole ? view.name == name
                   : path.filename() == name || file_name(view.name, false) == name ||
                         (path.parent_path() / path.stem()) == name;
    });
    if (!found.empty()) break;
  }
  return found;
}

View view_called(std::span<const View> views, const std::string& name, std::string_view option) {
  const std::vector<View> found = views_called(views, name);
  if (found.empty()) {
    throw usage_error("{}: there is no camera {}; their names are like {}", option, excerpt(name),
                      excerpt(views.front().name));
  }
  if (found.size() > 1) {
    throw usage_error("{}: {} could be {} or {}", option, excerpt(name), excerpt(found[0].name),
                      excerpt(found[1].name));
  }
  return found.front();
}

void name_as_files(std::vector<View>& views) {
  std::set<std::string> taken;
  for (const View& view : views) taken.insert(file_name(view.name, false));
  const bool with_folders = taken.size() < views.size();
  taken.clear();
  for (View& view : views) {
    const std::string stem = file_name(view.name, with_folders);
    view.name = stem;
    for (int n = 2; !taken.insert(view.name).second; ++n) view.name = fmt::format("{}-{}", stem, n);
  }
}

std::vector<View> all_views(Dataset dataset) {
  std::ranges::move(dataset.val, std::back_inserter(dataset.train));
  std::ranges::move(dataset.test, std::back_inserter(dataset.train));
  return std::move(dataset.train);
}

}  // namespace splat
