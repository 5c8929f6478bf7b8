// libFuzzer entry points; the linker picks one for each program. Any input must give a model or a
// FileError.
#include "formats/models/formats.h"
#include "formats/models/sog_levels.h"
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

// As the viewer does. One wish takes one thread, as `fetch` needs.
void read_a_level(const ModelSource& index, const Fetch& fetch) {
  try {
    const SogLevels levels(index, fetch);
    const std::vector<size_t> steps =
        choose_steps(levels.leaves(), std::vector<size_t>(levels.leaves().size()),
                     {.width = 1, .height = 1, .fx = 1, .fy = 1}, kMaxModelSplats);
    std::ignore = levels.read(std::array{LevelSource::Wish{0, steps[0]}});
  } catch (const FileError&) {
    return;
  }
}

// Few changes to a zip archive would get past its checksums, so the input is the JSON and the
// images, one after another. A streamed SOG's index ends at a zero byte.
ModelFile read_joined_sog(const ModelSource& source) {
  const bool streamed = source.bytes.starts_with(R"({"lodLevels")");
  const size_t index_size =
      streamed ? std::min(source.bytes.find('\0'), source.bytes.size() - 1) : 0;
  const std::string_view model = source.bytes.substr(streamed ? index_size + 1 : 0);
  std::string_view rest;
  const Fetch fetch = [&](const std::string& name) {
    if (name == "lod-meta.json") return std::string(source.bytes.substr(0, index_size));
    if (name.ends_with(".json")) rest = model;
    const std::string_view part = rest.substr(0, rest.find("RIFF", 1));
    rest.remove_prefix(part.size());
    return std::string(part);
  };
  if (streamed) read_a_level({source.path, source.bytes.substr(0, index_size)}, fetch);
  return streamed ? read_streamed_sog(source, fetch) : read_sog(source, fetch);
}

}  // namespace

extern "C" {
int fuzz_ply(const char* data, size_t size) { return survive(data, size, read_ply); }
int fuzz_dot_splat(const char* data, size_t size) { return survive(data, size, read_dot_splat); }
int fuzz_spz(const char* data, size_t size) { return survive(data, size, read_spz); }
int fuzz_zip(const char* data, size_t size) { return survive(data, size, read_zipped_sog); }
int fuzz_sog(const char* data, size_t size) { return survive(data, size, read_joined_sog); }
int fuzz_glb(const char* data, size_t size) { return survive(data, size, read_glb); }
}

}  // namespace splat
