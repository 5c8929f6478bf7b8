// libFuzzer entry points for the files that say how to edit and show a scene.
#include "run/world_json.h"
#include "scene/editing.h"
#include "scene/keyframes.h"
#include "survive.h"
#include "testing/models.h"

namespace splat::fuzz {

extern "C" {
// An edits.json, which is then applied.
int fuzz_edits(const char* data, size_t size) {
  return survive([&](const Folder&) {
    const Splats splats = random_splats(20, 0);
    const Site site{.world = {World::Source::cameras}};
    const Original original{splats, {{}, 4}, site};
    Edited edited(original);
    for (const edits::Listed& listed : edits::read_list(JsonReader("edits.json", {data, size})))
      edited.apply(listed.edit, original);
  });
}

int fuzz_keyframes(const char* data, size_t size) {
  return survive([&](const Folder&) {
    keyframe_views(read_keyframes(JsonReader("path.json", {data, size})), 5, 64, 48);
  });
}

// The member `world` of metrics.json.
int fuzz_world(const char* data, size_t size) {
  return survive(
      [&](const Folder&) { about_world(read_world(JsonReader("metrics.json", {data, size}))); });
}
}

}  // namespace splat::fuzz
