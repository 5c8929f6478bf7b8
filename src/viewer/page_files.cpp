#include "viewer/page_files.h"

#include <fmt/format.h>

#include "formats/embedded.h"
#include "viewer/embedded.h"

namespace splat::viewer {

Reply page_file(std::string_view path, const std::string& token) {
  const std::string_view name =
      path == "/" ? "index.html" : path.substr(path.starts_with('/') ? 1 : 0);
  const auto& files =
      embedded_files().contains(name) ? embedded_files() : formats::embedded_files();
  const auto file = files.find(name);
  if (file == files.end()) throw Refusal(404, "There is no such page.");
  const char* type = name.ends_with(".js")    ? "text/javascript"
                     : name.ends_with(".css") ? "text/css"
                     : name.ends_with(".svg") ? "image/svg+xml"
                                              : "text/html";
  // The page's base makes all that it asks for start with the token.
  std::string text = name == "index.html"
                         ? fmt::format(fmt::runtime(file->second), fmt::arg("token", token))
                         : std::string(file->second);
  return {std::move(text), fmt::format("{}; charset=utf-8", type)};
}

}  // namespace splat::viewer
