# The script behind splat_embed: writes OUTPUT, which holds the text of FILES for MODULE.
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"${MODULE}/embedded.h\"

const std::map<std::string_view, std::string_view>& splat::${MODULE}::embedded_files() {
  static const std::map<std::string_view, std::string_view> files{\n${entries}};
  return files;
}
")
