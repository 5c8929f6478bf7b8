#include "api/caller.h"

#include <cstdio>

namespace splat::v1 {

// The setting `threads` is not to limit what the caller's own functions do.
Caller::Caller(const Options& options)
    : options_{.warn = keeping_threads(options.warn),
               .poll = keeping_threads(options.poll),
               .note = keeping_threads(options.note),
               .serving = keeping_threads(options.serving)} {}

void Caller::say(Level level, const std::string& text) {
  const Warn& tell = level == Level::note ? options_.note : options_.warn;
  if (tell && is_stoppable_ && !is_stopping_) {
    guard([&] { tell(text); });  // By now there may be work to lose.
  } else if (tell) {
    try {
      tell(text);
    } catch (...) {
      if (!is_stopping_) throw;  // Otherwise the first is about to be thrown.
    }
  } else if (level != Level::note) {
    static_cast<void>(std::fprintf(stderr, "splat: warning: %s\n", text.c_str()));
  }
}

void Caller::serving(const std::string& url) const {
  if (options_.serving) return options_.serving(url);
  static_cast<void>(std::fprintf(stderr, "splat: open %s\n", url.c_str()));
}

bool Caller::stop() {
  if (options_.poll && std::this_thread::get_id() == thread_) guard(options_.poll);
  return is_stopping_;
}

void Caller::guard(const std::function<void()>& callback) {
  if (is_stopping_) return;
  try {
    callback();
  } catch (...) {
    thrown_ = std::current_exception();
    is_stopping_ = true;
  }
}

}  // namespace splat::v1
