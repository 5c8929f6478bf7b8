// The names by which users and files know views.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/dataset.h"

namespace splat {

// By its whole name or, failing that, without its folders and extension.
std::vector<View> views_called(std::span<const View> views, const std::string& name);
// Throws UsageError, which starts with the option, unless there is just one.
View view_called(std::span<const View> views, const std::string& name, std::string_view option);

// Makes each name that of a file: without its extension, and with its folders only if needed.
void name_as_files(std::vector<View>& views);

// Those of every split.
std::vector<View> all_views(Dataset dataset);

}  // namespace splat
