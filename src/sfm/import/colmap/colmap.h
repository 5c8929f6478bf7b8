// Drives COLMAP's command line, on the CPU. Its database lets a stage that was stopped carry on.
#pragma once

#include <fstream>
#include <map>
#include <span>
#include <utility>

#include "base/fs.h"
#include "sfm/import/pictures.h"
#include "sfm/import/progress.h"

namespace splat::capture {

using Pairs = std::vector<std::pair<size_t, size_t>>;  // Places in Pictures::all.

// Deletes all that a Colmap wrote in `folder`, and nothing else.
void remove_colmap_files(const fs::path& folder);

class Colmap {
 public:
  // Works in `folder`, where it first writes the reduced pictures as JPEGs with plain names.
  Colmap(fs::path folder, const Pictures& pictures, Progress& progress);

  void find_features();
  void match(const Pairs& pairs);
  // Gives the largest model. Each `attempt` has a folder.
  sfm::Reconstruction place(int attempt, uint64_t seed);
  // After COLMAP has failed, its database may be the cause.
  void forget();

 private:
  // An option under each name that it has had, and its value.
  struct Option {
    std::vector<std::string> names;
    std::string value;
  };

  void extract(size_t camera, std::span<const size_t> members, bool is_new);
  void polish(const fs::path& model);
  std::vector<std::string> command(const std::string& name, const std::vector<Option>& options);
  void call(std::vector<std::string> words,
            const std::function<void(std::string_view)>& watch = {});

  fs::path folder_;
  const Pictures& pictures_;
  Progress& progress_;
  const Hooks& hooks_;
  std::vector<std::vector<size_t>> members_;  // For each lens, its pictures.
  std::ofstream log_;
  size_t extracted_ = 0;
  std::map<std::string, std::string> help_;  // By command.
};

}  // namespace splat::capture
