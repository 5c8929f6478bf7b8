#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "splat/error.h"

namespace splat::cli {
namespace {

using Clock = std::chrono::steady_clock;

const Clock::time_point kLaunch = Clock::now();

// Whether the cursor is at the end of a progress bar.
std::atomic<bool>& bar_showing() {
  static std::atomic<bool> showing = false;
  return showing;
}

bool put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void erase_bar() {
  if (bar_showing().exchange(false)) put(stderr, "\r\x1b[K");
}

// Names come from users' files, and must not be able to drive the terminal.
bool put_line(std::FILE* stream, std::string_view prefix, std::string_view text) {
  erase_bar();
  std::string line = std::string(prefix).append(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  if (!line.ends_with('\n')) line += '\n';
  return put(stream, line);
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_result(std::string_view text) {
  if (!put_line(stdout, "", text)) throw Error("cannot write to standard output");
}

void note(std::string_view text) { put_line(stderr, "", text); }

void warn(std::string_view text) { put_line(stderr, "warning: ", text); }

void warn_all(std::span<const std::string> warnings) { std::ranges::for_each(warnings, warn); }

void print_error(std::string_view text) { put_line(stderr, "error: ", text); }

double seconds_since_launch() {
  return std::chrono::duration<double>(Clock::now() - kLaunch).count();
}

ProgressBar::~ProgressBar() { erase_bar(); }

void ProgressBar::show(double fraction, std::string_view text) {
  using namespace std::chrono_literals;
  constexpr size_t kBarWidth = 16;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < (terminal ? 100ms : 5000ms)) return;
  drawn_ = now;
  fraction = std::clamp(fraction, 0.0, 1.0);
  if (!terminal) {
    note(fmt::format("{:3.0f}%  {}", 100 * fraction, text));
    return;
  }
  const std::string filled(static_cast<size_t>(fraction * kBarWidth), '#');
  const std::string line = fmt::format("[{:<{}}] {}", filled, kBarWidth, text);
  put(stderr, fmt::format("\r{}\x1b[K", line.substr(0, terminal_columns() - 1)));
  bar_showing() = true;
}

}  // namespace splat::cli
