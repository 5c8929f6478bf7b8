# Writes OUTPUT, which holds the words of the SPIR-V files MODULES.
foreach(path IN LISTS MODULES)
  cmake_path(GET path STEM name)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${bytes}")
  string(APPEND arrays "static const uint32_t ${name}_words[] = {\n${words}};\n")
  string(APPEND entries "{\"${name}\", ${name}_words},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gpu/vulkan/spirv.h\"

${arrays}
const std::map<std::string_view, std::span<const uint32_t>>& splat::vulkan::embedded_shaders() {
  static const std::map<std::string_view, std::span<const uint32_t>> shaders{\n${entries}};
  return shaders;
}
")
