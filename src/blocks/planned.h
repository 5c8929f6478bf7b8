// A run that has been cut into blocks, as a worker or the merge finds it.
#pragma once

#include "blocks/plan.h"
#include "run/observer.h"

namespace splat::blocks {

// What a trained block leaves: a folder that is renamed into place, so it is whole or absent.
inline constexpr std::string_view kResultFolder = "result";
inline constexpr std::string_view kReportFile = "block.json";
inline constexpr int kReportVersion = 1;

class Planned {
 public:
  // Throws if the plan or a setting that shapes the model has changed.
  Planned(fs::path run, SettingSources sources);

  [[nodiscard]] const fs::path& run() const { return run_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  // Of each block, with this process's choice of device and limits.
  [[nodiscard]] const Settings& settings() const { return settings_; }

  [[nodiscard]] fs::path folder_of(size_t block) const;
  // Nothing if the block has no result, or one that is damaged or not of this plan.
  [[nodiscard]] std::optional<JsonReader> report_of(size_t block) const;

  // These throw if they are not as the plan found them.
  [[nodiscard]] Splats coarse() const;
  // Its photos are decoded on demand, and its training views are those of the plan that are named.
  [[nodiscard]] Dataset dataset(const Settings& settings, std::span<const size_t> views,
                                const History& history) const;
  [[nodiscard]] std::vector<size_t> all_views() const;

  [[noreturn]] void refuse_photo(size_t view) const;

 private:
  [[nodiscard]] Splats read(std::string_view name, const std::string& hash) const;

  fs::path run_;
  Plan plan_;
  Settings settings_;
};

}  // namespace splat::blocks
