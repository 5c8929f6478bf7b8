// What the trial of each device found, kept for this process and in the user's cache.
#include <fmt/format.h>

#include <fstream>
#include <map>
#include <mutex>

#include "base/clock.h"
#include "base/crashes.h"
#include "base/system.h"
#include "gpu/vulkan/adapter.h"
#include "gpu/vulkan/spirv.h"
#include "raster/vulkan/executor.h"
#include "raster/vulkan/trial.h"

namespace splat::vulkan {
namespace {

constexpr int kVerdictVersion = 1;
constexpr size_t kMaxVerdictBytes = 1 << 14;
// A driver's error may have another program for its cause, but to provoke it in every run could
// reset the desktop's GPU each time.
constexpr std::chrono::hours kErrorLifetime{24};
// For a process that goes on, such as Python's.
constexpr double kBusySeconds = 60;

constexpr std::string_view kPassed = "passed";
constexpr std::string_view kFailed = "failed";
constexpr std::string_view kErred = "error";

struct Verdict {
  std::string fault;  // Empty if it passed.
  double stale_at = INFINITY;
};

// The file for one device, driver and build of the shaders. One that cannot be read or written is
// as good as none.
class VerdictFile {
 public:
  explicit VerdictFile(const Device& device) : name_(device.name) {
    const std::hash<std::string_view> hash;
    size_t shaders = 0;
    for (const auto& [name, code] : embedded_shaders()) {
      shaders =
          31 * shaders + hash({reinterpret_cast<const char*>(code.data()), code.size_bytes()});
    }
    heading_ = fmt::format(
        "version: {}\nsplat: {}, shaders {:x}\ndevice: {}\ndriver: {}\nids: {}\n", kVerdictVersion,
        SPLAT_VERSION, shaders, device.name, device.driver, adapters()[*device.index].ids);
    if (const std::optional<fs::path> folder = platform::cache_folder()) {
      path_ = *folder / "splat" / fmt::format("vulkan-check-{:016x}.txt", hash(heading_));
    }
  }

  [[nodiscard]] std::optional<Verdict> read() const {
    std::error_code error;
    if (!fs::is_regular_file(path_, error)) return std::nullopt;
    std::ifstream file(path_);
    std::string text(kMaxVerdictBytes, 0);
    text.resize(file.read(text.data(), std::ssize(text)).gcount());
    const auto age = fs::file_time_type::clock::now() - fs::last_write_time(path_, error);
    for (const std::string_view result : {kPassed, kFailed, kErred}) {
      const std::string start = opening(result);
      const size_t end = text.find(kClosing, start.size());
      if (!text.starts_with(start) || end == std::string::npos) continue;
      if (result == kErred && std::chrono::abs(age) > kErrorLifetime) break;
      return verdict(result, text.substr(start.size(), end - start.size()), true);
    }
    return std::nullopt;
  }

  // Runs the trial.
  [[nodiscard]] Verdict make(const Device& device) const {
    std::error_code ignored;
    fs::create_directories(path_.parent_path(), ignored);
    fs::remove(path_, ignored);
    const double began = monotonic_seconds();
    const auto keep = [&](std::string_view result, const std::string& finding) {
      std::ofstream file(path_);
      file << contents(result, finding, monotonic_seconds() - began) << std::flush;
      return verdict(result, finding, file.good());
    };
    try {
      const std::string crashed = "its driver crashed";
      const platform::CrashWitness witness(
          {path_, contents(kFailed, crashed, 0), "error: " + verdict(kFailed, crashed, false).fault,
           ". From now on `--device auto` passes it over, so run the command again"});
      const Trial trial = run_trial(device);
      return keep(trial.passed ? kPassed : kFailed, trial.finding);
    } catch (const Busy& trouble) {
      return {fmt::format("{} could not be checked for now: {}", name_, trouble.what()),
              monotonic_seconds() + kBusySeconds};
    } catch (const Error& error) {
      return keep(kErred, error.what());
    }
  }

 private:
  static constexpr std::string_view kClosing = "\nseconds: ";

  [[nodiscard]] std::string opening(std::string_view result) const {
    return fmt::format("{}result: {}\nfinding: ", heading_, result);
  }
  [[nodiscard]] std::string contents(std::string_view result, const std::string& finding,
                                     double seconds) const {
    return fmt::format("{}{}{}{:.3f}\n", opening(result), finding, kClosing, seconds);
  }

  [[nodiscard]] Verdict verdict(std::string_view result, const std::string& finding,
                                bool kept) const {
    if (result == kPassed) return {};
    return {
        fmt::format("{} failed splat's check of its Vulkan driver: {}. A newer driver may pass{}",
                    name_, finding, kept ? "; to check again, delete " + path_.string() : "")};
  }

  std::string name_;
  std::string heading_;
  fs::path path_;  // Empty if the user has no cache.
};

std::mutex verdicts_mutex;

// Call it with the mutex held.
std::optional<Verdict>& verdict_on(const Device& device) {
  static std::map<int, std::optional<Verdict>> verdicts;
  const auto [entry, is_new] = verdicts.try_emplace(*device.index);
  if (is_new) entry->second = VerdictFile(device).read();
  if (entry->second && monotonic_seconds() > entry->second->stale_at) entry->second.reset();
  return entry->second;
}

}  // namespace

std::string known_fault(const Device& device) {
  const std::scoped_lock lock(verdicts_mutex);
  return verdict_on(device).value_or(Verdict{}).fault;
}

bool passes_check(const Device& device) {
  const std::scoped_lock lock(verdicts_mutex);
  std::optional<Verdict>& verdict = verdict_on(device);
  if (!verdict) verdict = VerdictFile(device).make(device);
  return verdict->fault.empty();
}

}  // namespace splat::vulkan
