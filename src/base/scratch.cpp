#include "base/scratch.h"

#include <cerrno>
#include <cstdio>
#include <set>

namespace splat {
namespace {

struct LiveScratch {
  std::mutex mutex;
  std::set<const Scratch*> all;
};

// Never destroyed, as a signal may come while the program exits.
LiveScratch& live_scratch() {
  static auto* const live = new LiveScratch;
  return *live;
}

void remove_scratch(const Scratch& scratch) {
  std::error_code ignored;
  if (!scratch.path().empty()) fs::remove_all(scratch.path(), ignored);
}

}  // namespace

Scratch::Scratch(const std::function<fs::path()>& make) {
  const auto lock = hold_scratch();
  path_ = make();
  live_scratch().all.insert(this);
}

Scratch::~Scratch() {
  const auto lock = hold_scratch();
  remove_scratch(*this);
  live_scratch().all.erase(this);
}

int Scratch::keep_as(const fs::path& name) {
  const auto lock = hold_scratch();
  if (std::rename(path_.c_str(), name.c_str()) != 0) return errno;
  path_.clear();
  return 0;
}

std::unique_lock<std::mutex> hold_scratch() { return std::unique_lock(live_scratch().mutex); }

void abandon_scratch() {
  live_scratch().mutex.lock();
  for (const Scratch* scratch : live_scratch().all) remove_scratch(*scratch);
}

}  // namespace splat
