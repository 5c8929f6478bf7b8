// How many threads oneTBB's loops take.
#pragma once

#include <functional>
#include <future>
#include <optional>
#include <type_traits>

namespace splat {

// Those that a loop started here would take, counting this one.
int thread_count();

// What the setting `threads` comes to. Its `auto`, 0, is the usable cores, or fewer if the caller
// has already set a limit.
int resolve_threads(int threads);

void run_on_threads(int threads, const std::function<void()>& work);

// Calls `work` on this thread, and gives the loops that it starts that many threads. Other threads'
// loops are not limited, and nothing lasts beyond the call.
template <class Work>
auto with_threads(int threads, const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_on_threads(threads, work);
  } else {
    std::optional<decltype(work())> result;
    run_on_threads(threads, [&] { result.emplace(work()); });
    return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access)
  }
}

// `callback`, made to run with as many threads as there are here, wherever it is called from.
template <class Result, class... Arguments>
std::function<Result(Arguments...)> keeping_threads(std::function<Result(Arguments...)> callback) {
  if (!callback) return {};
  return [callback = std::move(callback), threads = thread_count()](Arguments... arguments) {
    return with_threads(threads, [&] { return callback(arguments...); });
  };
}

// Starts `work` on a thread of its own, whose loops take as many threads as they would here.
template <class Work>
auto in_background(Work work) {
  return std::async(std::launch::async, [work = std::move(work), threads = thread_count()] {
    return with_threads(threads, work);
  });
}

}  // namespace splat
