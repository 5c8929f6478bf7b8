#include "data/sample/sample.h"

#include <fmt/format.h>

#include <vector>

#include "base/files.h"
#include "base/parallel.h"
#include "data/sample/cameras.h"
#include "data/sample/outdoor.h"
#include "data/sample/town/town.h"
#include "data/sample/toys.h"
#include "data/sample/transforms_writer.h"
#include "formats/images/image_io.h"
#include "formats/images/npy.h"
#include "splat/error.h"

namespace splat {
namespace {

void write_split(const fs::path& folder, const char* split, const sample::Spiral& spiral,
                 const SampleOptions& options, bool with_depth) {
  make_folder(folder / split);
  if (with_depth) make_folder(folder / "depth" / split);
  std::vector<std::string> frames(spiral.views);
  parallel_each(spiral.views, [&](int i) {
    options.before_photo();
    const std::string name = fmt::format("{}/r_{}", split, i);
    const Camera camera = sample::camera_on(spiral, i, options.size);
    write_photo(folder / (name + ".png"), sample::toys::trace(camera));
    if (with_depth) write_npy(folder / "depth" / (name + ".npy"), sample::toys::depth(camera));
    frames[i] = sample::frame_json(name, camera);
  });
  write_file(folder / fmt::format("transforms_{}.json", split),
             sample::transforms_json(sample::kToysFieldOfView, frames));
}

void make_empty_folder(const fs::path& folder) {
  make_folder(folder);
  if (!fs::is_empty(folder)) throw FileError(folder, "is not empty; choose a new folder");
}

}  // namespace

void write_sample(const fs::path& folder, const SampleOptions& options) {
  make_empty_folder(folder);
  // transforms_train.json makes the folder a dataset, so it comes last.
  write_split(folder, "val", {options.val_views, -1.2, 0.45, 0.85}, options, false);
  write_split(folder, "train", {options.train_views, 0, 0.15, 0.97}, options, options.depth);
}

void write_outdoor_sample(const fs::path& folder, const OutdoorOptions& options) {
  make_empty_folder(folder);
  sample::write_outdoor_files(folder, options);
}

void write_town_sample(const fs::path& folder, const TownOptions& options) {
  make_empty_folder(folder);
  sample::town::write_files(folder, options);
}

}  // namespace splat
