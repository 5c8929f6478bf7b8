#include "sfm/import/colmap/colmap.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/files.h"
#include "base/text_reader.h"
#include "base/threads.h"
#include "data/file_finder.h"
#include "sfm/features/features.h"
#include "sfm/import/colmap/model_files.h"
#include "sfm/import/kept_folder.h"

namespace splat::capture {
namespace {

constexpr const char* kPicturesFolder = "images";
constexpr const char* kCamerasMark = "has-cameras";
constexpr std::array kDatabaseFiles{kCamerasMark, "database.db", "database.db-wal",
                                    "database.db-shm", "database.db-journal"};

double share(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// As many as our own loops take. COLMAP would take one for each core of the machine.
std::string threads() { return std::to_string(thread_count()); }

// The models that one run of the mapper wrote.
std::vector<fs::path> models_in(const fs::path& output) {
  std::vector<fs::path> folders;
  while (fs::exists(output / std::to_string(folders.size()) / "images.bin")) {
    folders.push_back(output / std::to_string(folders.size()));
  }
  return folders;
}

sfm::Reconstruction largest_of(std::vector<sfm::Reconstruction> models, size_t count) {
  if (models.empty()) {
    sfm::Reconstruction& none = models.emplace_back();
    none.pictures.resize(count);
    for (uint32_t i = 0; i < count; ++i) none.lost.push_back({i, sfm::Loss::unmatched});
  }
  std::ranges::stable_sort(models, {}, [](const auto& model) { return model.lost.size(); });
  for (sfm::LostPicture& lost : models[0].lost) {
    const auto part = std::ranges::find_if(
        models, [&](const auto& model) { return model.pictures[lost.picture].has_value(); });
    if (part == models.end()) continue;
    lost = {lost.picture, sfm::Loss::apart, static_cast<uint32_t>(part - models.begin())};
  }
  return std::move(models[0]);
}

void remove_models(const fs::path& output) {
  for (const fs::path& folder : list_folder(output)) {
    if (!parse_number<unsigned>(lower_name(folder)) || !is_real_folder(folder)) continue;
    for (const char* name : kModelFiles) remove_written(folder / name);
    remove_if_empty(folder);
  }
  remove_written(output / "project.ini");
  remove_if_empty(output);
}

}  // namespace

void remove_colmap_files(const fs::path& folder) {
  for (const char* name : kDatabaseFiles) remove_written(folder / name);
  for (const char* name : {"list.txt", kLogFile}) remove_written(folder / name);
  for (const char* name : {"models1", "models2"}) remove_models(folder / name);
  remove_pictures(folder / kPicturesFolder);
}

Colmap::Colmap(fs::path folder, const Pictures& pictures, Progress& progress)
    : folder_(std::move(folder)),
      pictures_(pictures),
      progress_(progress),
      hooks_(progress.hooks()),
      members_(pictures.shoot.lenses.size()) {
  const size_t count = pictures.all.size();
  for (size_t i = 0; i < count; ++i) members_[pictures.shoot.lens_of[i]].push_back(i);
  make_folder(folder_ / kPicturesFolder);
  progress.each("photos", count, [&](size_t i) {
    const fs::path file = folder_ / kPicturesFolder / picture_name(i);
    if (!fs::exists(file)) write_photo(file, read_picture(pictures, i));
  });
  log_.open(folder_ / kLogFile, std::ios::app);
}

// COLMAP refuses an option that it does not know, so each goes by the name in its help.
std::vector<std::string> Colmap::command(const std::string& name,
                                         const std::vector<Option>& options) {
  std::string& help = help_[name];
  if (help.empty()) {
    run({.words = {"colmap", name, "-h"},
         .message = [&](std::string_view line) { help.append(line).append("\n"); },
         .stop = hooks_.stop});
  }
  std::vector<std::string> words{"colmap", name, "--database_path", "database.db"};
  for (const Option& option : options) {
    const auto known = std::ranges::find_if(option.names, [&](const std::string& each) {
      return help.find("--" + each + " ") != std::string::npos;
    });
    if (known != option.names.end()) {
      words.insert(words.end(), {"--" + *known, option.value});
    } else {
      hooks_.warn(fmt::format("this COLMAP's {} has no --{}, so it runs without", name,
                              option.names.front()));
    }
  }
  return words;
}

void Colmap::call(std::vector<std::string> words,
                  const std::function<void(std::string_view)>& watch) {
  log_ << fmt::format("$ {}\n", fmt::join(words, " ")) << std::flush;
  run({.words = std::move(words),
       .folder = folder_,
       .message =
           [&](std::string_view line) {
             log_ << line << '\n';
             if (watch) watch(line);
           },
       .stop = hooks_.stop});
}

void Colmap::extract(size_t camera, std::span<const size_t> members, bool is_new) {
  // With fewer views, the fuller lens model is not pinned down.
  constexpr size_t kViewsForFullLens = 10;
  if (members.empty()) return;
  const sfm::LensHint& lens = pictures_.shoot.lenses[camera];
  std::string list;
  for (const size_t member : members) list += picture_name(member) + "\n";
  write_file(folder_ / "list.txt", list);
  const bool full = members_[camera].size() >= kViewsForFullLens;
  // By default SIFT first doubles a picture, which makes four times the work. Only small ones gain.
  const bool doubled = std::max(lens.size.width, lens.size.height) <= sfm::kFeatureSide * 2 / 3;
  std::vector<Option> options{
      {{"image_path"}, "images"},
      {{"image_list_path"}, "list.txt"},
      {{"ImageReader.single_camera"}, "1"},
      // Both have one focal length. A camera that turns about one axis could not pin down two.
      {{"ImageReader.camera_model"}, full ? "RADIAL" : "SIMPLE_RADIAL"},
      {{"FeatureExtraction.use_gpu", "SiftExtraction.use_gpu"}, "0"},
      {{"FeatureExtraction.num_threads", "SiftExtraction.num_threads"}, threads()},
      {{"FeatureExtraction.max_image_size", "SiftExtraction.max_image_size"},
       std::to_string(sfm::kFeatureSide)},
      {{"SiftExtraction.max_num_features"}, "4096"},
      {{"SiftExtraction.first_octave"}, doubled ? "-1" : "0"}};
  if (!is_new) {
    options.push_back({{"ImageReader.existing_camera_id"}, std::to_string(camera + 1)});
  } else if (lens.focal > 0) {
    options.push_back({{"ImageReader.camera_params"},
                       fmt::format("{},{},{},{}", lens.focal, lens.size.width / 2.0,
                                   lens.size.height / 2.0, full ? "0,0" : "0")});
  }
  call(command("feature_extractor", options), [&](std::string_view line) {
    if (line.find("Processed file [") == std::string_view::npos) return;
    progress_.show("features", share(++extracted_, pictures_.all.size()));
  });
}

// A newer COLMAP that carries on with a group would give the rest of it a second camera. So each
// group's first picture makes its camera, numbered from 1, and the others are told which to use.
void Colmap::find_features() {
  if (!fs::exists(folder_ / kCamerasMark)) {
    forget();
    for (size_t i = 0; i < members_.size(); ++i) {
      extract(i, std::span(members_[i]).first(1), /*is_new=*/true);
    }
    for (const char* name : kDatabaseFiles) {
      if (fs::exists(folder_ / name)) sync_path(folder_ / name);
    }
    write_file(folder_ / kCamerasMark, "");
  }
  extracted_ = members_.size();
  for (size_t i = 0; i < members_.size(); ++i) {
    extract(i, std::span(members_[i]).subspan(1), /*is_new=*/false);
  }
}

// In batches, because COLMAP reports and saves its matches only rarely.
void Colmap::match(const Pairs& pairs) {
  const size_t batch = size_t{50} * thread_count();
  const std::vector<std::string> words =
      command("matches_importer",
              {{{"match_list_path"}, "list.txt"},
               {{"match_type"}, "pairs"},
               {{"FeatureMatching.use_gpu", "SiftMatching.use_gpu"}, "0"},
               {{"FeatureMatching.num_threads", "SiftMatching.num_threads"}, threads()}});
  for (size_t first = 0; first < pairs.size(); first += batch) {
    progress_.show("matching", share(first, pairs.size()));
    std::string list;
    for (size_t i = first; i < std::min(first + batch, pairs.size()); ++i) {
      list += picture_name(pairs[i].first) + " " + picture_name(pairs[i].second) + "\n";
    }
    write_file(folder_ / "list.txt", list);
    call(words);
  }
}

// The mapper keeps matches that are up to 4 pixels off, and in a small model a few of those bend
// the lens. Up to this size the solver takes one thread.
void Colmap::polish(const fs::path& model) {
  constexpr size_t kMostObservations = 25000;
  constexpr double kOutlier = 3;  // Times the mean error.
  const std::vector<sfm::ScenePoint> points = read_found_model(model, pictures_.all.size()).points;
  double mean_error = 0;
  size_t observations = 0;
  for (const sfm::ScenePoint& point : points) {
    mean_error += point.error / static_cast<double>(points.size());
    observations += point.track.size();
  }
  if (mean_error <= 0 || observations >= kMostObservations) return;
  const std::string path = model.lexically_relative(folder_);
  call({"colmap", "point_filtering", "--input_path", path, "--output_path", path,
        "--max_reproj_error", fmt::to_string(kOutlier * mean_error)});
  call({"colmap", "bundle_adjuster", "--input_path", path, "--output_path", path});
}

sfm::Reconstruction Colmap::place(int attempt, uint64_t seed) {
  const size_t count = pictures_.all.size();
  const std::string output = fmt::format("models{}", attempt);
  remove_models(folder_ / output);
  make_folder(folder_ / output);
  std::set<std::string> tried;
  bool found_none = false;  // COLMAP counts that as its own failure.
  const auto watch = [&](std::string_view line) {
    found_none |= line.ends_with("sparse model");
    const size_t start = line.find("Registering image #");
    if (start == std::string_view::npos) return;
    tried.emplace(line.substr(start, line.find('(', start) - start));
    progress_.show("placing", share(tried.size(), count));
  };
  // By default the whole model is adjusted whenever it has grown by a tenth, to the last digit.
  std::vector<Option> options{
      {{"image_path"}, "images"},
      {{"output_path"}, output},
      {{"Mapper.num_threads"}, threads()},
      {{"Mapper.min_model_size"}, count < 20 ? "3" : "10"},
      {{"Mapper.ba_global_frames_ratio", "Mapper.ba_global_images_ratio"}, "1.4"},
      {{"Mapper.ba_global_points_ratio"}, "1.4"},
      {{"Mapper.ba_global_max_refinements"}, "2"},
      {{"Mapper.ba_global_function_tolerance"}, "1e-6"},
      {{"Mapper.ba_local_function_tolerance"}, "1e-3"}};
  if (seed != 0) {
    options.push_back({{"Mapper.random_seed", "random_seed"}, std::to_string(seed % INT32_MAX)});
  }
  try {
    call(command("mapper", options), watch);
  } catch (const ProgramFailed&) {
    if (!found_none) throw;
  }
  std::vector<sfm::Reconstruction> models;
  for (const fs::path& folder : models_in(folder_ / output)) {
    polish(folder);
    models.push_back(read_found_model(folder, count));
  }
  return largest_of(std::move(models), count);
}

void Colmap::forget() {
  for (const char* name : kDatabaseFiles) remove_written(folder_ / name);
}

}  // namespace splat::capture
