// libFuzzer entry points; the linker picks one for each program. Any input must give a model or a
// FileError.
#include "io/models/compression.h"
#include "io/models/formats.h"
#include "splat/error.h"

namespace splat {
namespace {

int survive(const char* data, size_t size, ModelFile (*read)(const ModelSource&)) {
  constexpr int kKeepInput = 0;
  try {
    read({"input", {data, size}});
  } catch (const FileError&) {
    return kKeepInput;
  }
  return kKeepInput;
}

// Few changes to a gzip stream would get past its checksum, so the input may be its content.
ModelFile read_spz_or_its_content(const ModelSource& source) {
  const bool is_content =
      source.bytes.starts_with("NGSP") && source.bytes.size() > 4 && source.bytes[4] < 4;
  return is_content ? read_spz({source.path, gzip(source.bytes)}) : read_spz(source);
}

// For the same reason, the input is meta.json and the images, one after another.
ModelFile read_joined_sog(const ModelSource& source) {
  std::string_view rest = source.bytes;
  return read_sog(source, [&](const std::string& /*name*/) {
    const std::string_view part = rest.substr(0, rest.find("RIFF", 1));
    rest.remove_prefix(part.size());
    return std::string(part);
  });
}

}  // namespace

extern "C" {
int fuzz_ply(const char* data, size_t size) { return survive(data, size, read_ply); }
int fuzz_dot_splat(const char* data, size_t size) { return survive(data, size, read_dot_splat); }
int fuzz_spz(const char* data, size_t size) { return survive(data, size, read_spz_or_its_content); }
int fuzz_zip(const char* data, size_t size) { return survive(data, size, read_zipped_sog); }
int fuzz_sog(const char* data, size_t size) { return survive(data, size, read_joined_sog); }
int fuzz_glb(const char* data, size_t size) { return survive(data, size, read_glb); }
}

}  // namespace splat
