// libFuzzer entry points for what a run remembers, and for the weights that score it.
#include "base/sha256.h"
#include "blocks/plan.h"
#include "data/reposing.h"
#include "formats/lpips_weights.h"
#include "run/history.h"
#include "survive.h"

namespace splat::fuzz {

extern "C" {
// A photos.json. Its cameras then meet the same photos, a.png among them, posed in another frame.
int fuzz_photo_record(const char* data, size_t size) {
  return survive([&](const Folder& folder) {
    const PhotoRecord record = photo_record_of(JsonReader("photos.json", {data, size}));
    folder.put("a.png", "");
    Capture capture = recorded_capture(record, folder.path, folder.path);
    for (size_t i = 0; i < capture.shots.size(); ++i) {
      capture.shots[i].rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
      capture.shots[i].translation = {static_cast<double>(i), 0, 1};
    }
    recognise_poses(capture, record);
    change_of_frame(capture, record);
    std::vector<Point> points;
    restore_cameras(capture, points, record, size % 2 == 0);
  });
}

int fuzz_history(const char* data, size_t size) {
  return survive([&](const Folder&) { to_json(history_from_json({data, size})); });
}

// The member `plan` of a plan.json, under the right key.
int fuzz_plan(const char* data, size_t size) {
  return survive([&](const Folder&) {
    const std::string contents = JsonReader("plan.json", {data, size}).dump();
    const std::string key = platform::sha256(contents).substr(0, 16);
    const std::string text =
        R"({"version": 1, "seconds": 0, "key": ")" + key + R"(", "plan": )" + contents + "}";
    to_json(blocks::plan_of(JsonReader("plan.json", text)));
  });
}

// A model.safetensors or a vgg.pth.
int fuzz_lpips_weights(const char* data, size_t size) {
  survive([&](const Folder&) { parse_vgg16("model.safetensors", {data, size}); });
  return survive([&](const Folder&) {
    LpipsWeights weights{std::vector<LpipsWeights::Layer>(13, {.outputs = 2})};
    add_importance(weights, "vgg.pth", {data, size});
  });
}
}

}  // namespace splat::fuzz
