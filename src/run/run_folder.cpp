#include "run/run_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "base/files.h"
#include "base/text_reader.h"
#include "math/sh.h"
#include "sfm/import/source.h"

namespace splat {
namespace {

bool is_run_file(std::string_view name) {
  constexpr std::array kNames{kModelFile,   kUnfinishedFile, kConfigFile, kPhotosFile, kJobFile,
                              kMetricsFile, kLogFile,        kChartFile,  kPreviewFile};
  return std::ranges::count(kNames, name) > 0 || is_checkpoint_name(name);
}

// What a process that was killed while writing leaves of a run's file.
bool is_leftover(const fs::path& path) {
  const std::string name = final_name(path);
  return name != path.filename() &&
         (is_run_file(name) || name.starts_with("splats.") || name == kBlocksFolder);
}

// These come before config.toml, with which the folder becomes a run.
bool is_preliminary(const fs::path& path) {
  const bool has_name = path.filename() == kJobFile || path.filename() == kPhotosFile;
  return is_leftover(path) || (has_name && read_file(path, 14) == "{\n  \"version\":");
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

}  // namespace

std::string run_name(const fs::path& data) {
  fs::path source = fs::weakly_canonical(fs::absolute(data));
  if (capture::has_video_extension(source) || lower_extension(source) == ".zip") {
    source.replace_extension();
  } else if (fs::is_regular_file(source) || !source.has_filename()) {
    source = source.parent_path();
  }
  return source.has_filename() ? source.filename().string() : "scene";
}

bool is_checkpoint_name(std::string_view name) {
  return name.starts_with("checkpoint") && name.ends_with(".bin");
}

std::vector<fs::path> files_of_run(const fs::path& folder) {
  std::vector<fs::path> files = entries_of(folder);
  std::erase_if(files, [](const fs::path& path) { return !is_run_file(path.filename().native()); });
  std::error_code none;
  for (const auto& entry : fs::recursive_directory_iterator(folder / kBlocksFolder, none)) {
    if (entry.is_regular_file(none)) files.push_back(entry);
  }
  return files;
}

fs::path model_in(const fs::path& folder) {
  for (const std::string_view name : {kModelFile, kCheckpointFile, kUnfinishedFile}) {
    if (is_there(folder / name)) return folder / name;
  }
  return {};
}

RunFolder::RunFolder(fs::path path, Opening opening)
    : path_(std::move(path)), kept_(opening == Opening::resume) {
  for (fs::path part = path_; !part.empty() && !fs::exists(fs::symlink_status(part));
       part = part.parent_path()) {
    made_.push_back(part);
  }
  if (opening == Opening::named) make_named();
  check(opening);
  make_folder(path_);
  if (!lock_.emplace(path_).take()) {
    throw UsageError(path_.string() + " is in use by another splat train");
  }
  for (const fs::path& entry : entries_of(path_)) {
    if (std::error_code ignored; is_leftover(entry)) fs::remove_all(entry, ignored);
  }
}

// Only one of two processes can make a folder, whereas both may find its name free.
void RunFolder::make_named() {
  const std::string name = path_.filename();
  for (int number = 2;; ++number) {
    make_folder(path_.parent_path());
    std::error_code error;
    if (fs::create_directory(path_, error)) break;
    if (error && error != std::errc::file_exists) {
      throw FileError(path_, "cannot make the folder: " + error.message());
    }
    path_.replace_filename(fmt::format("{}-{}", name, number));
  }
  sync_path(path_.parent_path());
  if (made_.empty()) made_.emplace_back();
  made_.front() = path_;
}

void RunFolder::check(Opening opening) const {
  if (opening == Opening::resume) {
    if (has(kConfigFile) || has(kCheckpointFile)) return;
    throw UsageError(path_.string() + ": there is no run here to resume");
  }
  if (!fs::exists(path_)) return;
  if (fs::is_directory(path_) && std::ranges::all_of(entries_of(path_), is_preliminary)) return;
  const bool unfinished = has(kConfigFile) && !has(kMetricsFile);
  throw usage_error("{} already exists; {}choose another -o, or delete it", path_.string(),
                    unfinished ? "carry on with --resume, " : "");
}

RunFolder::~RunFolder() {
  release_reserve();
  if (!kept_) {
    std::error_code ignored;
    for (const auto name : {kConfigFile, kPhotosFile, kJobFile}) fs::remove(path_ / name, ignored);
    for (const fs::path& folder : made_) rmdir(folder.c_str());
  }
}

bool RunFolder::has(std::string_view name) const { return is_there(path_ / name); }

size_t model_bytes(size_t splats, int sh_degree) {
  constexpr size_t kOtherFloats = 14;  // Position, normal, opacity, size and rotation.
  return splats * sizeof(float) * (kOtherFloats + size_t{3} * sh_count(sh_degree));
}

void RunFolder::reserve(size_t splats, int sh_degree, size_t refined_views) {
  const size_t model = 2048 + model_bytes(splats, sh_degree);
  const size_t metrics = 4096 + 1000 * refined_views;
  const std::map<std::string_view, size_t> sizes{
      {kModelFile, model}, {kConfigFile, 8192}, {kJobFile, 8192 + metrics},
      {kLogFile, 16384},   {kChartFile, 16384}, {kMetricsFile, metrics}};
  for (const auto& [name, bytes] : sizes) {
    const fs::path file = path_ / name;
    reserved_.try_emplace(name, [&] { return partial_of(file); });
    if (reserve_file(file, bytes)) continue;
    std::error_code unknown;
    throw file_error(path_,
                     "the disk has {:.1f} MB free, but a model of {} splats takes "
                     "{:.1f} MB; make space, choose another -o or lower --max-splats",
                     static_cast<double>(fs::space(path_, unknown).available) / 1e6, splats,
                     static_cast<double>(model) / 1e6);
  }
}

}  // namespace splat
