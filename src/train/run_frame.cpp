#include "train/run_frame.h"

#include "io/json_reader.h"
#include "train/run_folder.h"

namespace splat {

namespace fs = std::filesystem;

fs::path run_of(const fs::path& model) {
  const bool is_own = model.filename() == kModelFile || model.filename() == kCheckpointFile;
  return is_own ? fs::absolute(model).parent_path() : model;
}

Vec3d shift_into(const Dataset& dataset, const fs::path& model) {
  const fs::path metrics = run_of(model) / kMetricsFile;
  if (dataset.origin == Vec3d{} || !fs::exists(metrics)) return {};
  const std::optional<JsonReader> origin = JsonReader(metrics).find("origin");
  if (!origin) return {};
  const std::vector<double> xyz = origin->numbers(3);
  return Vec3d{xyz[0], xyz[1], xyz[2]} - dataset.origin;
}

Dataset open_dataset_for(const fs::path& model, const fs::path& data, const Settings& settings,
                         Decode decode) {
  Dataset dataset = open_dataset(data, settings, decode);
  const Vec3d shift = shift_into(dataset, model);
  for (auto* split : {&dataset.train, &dataset.val, &dataset.test}) {
    for (View& view : *split) view.camera.translation += view.camera.rotation * shift;
  }
  for (Point& point : dataset.points) point.position += (-1.0 * shift).as<float>();
  dataset.origin += shift;
  return dataset;
}

}  // namespace splat
