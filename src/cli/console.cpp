#include "cli/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <utility>

#include "cli/interrupts.h"
#include "splat/error.h"

namespace splat::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Whether the cursor is at the end of a progress bar.
std::atomic<bool>& bar_showing() {
  static std::atomic<bool> showing = false;
  return showing;
}

// The stream remembers a failure.
void put(std::FILE* stream, std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stream));
  static_cast<void>(std::fflush(stream));
}

void erase_bar() {
  if (bar_showing().exchange(false)) put(stderr, "\r\x1b[K");
}

// Names come from users' files, and must not be able to drive the terminal.
void put_line(std::FILE* stream, std::string_view prefix, std::string_view text) {
  erase_bar();
  std::string line = std::string(prefix).append(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, '?');
  if (!line.ends_with('\n')) line += '\n';
  put(stream, line);
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

class Console final : public Observer {
 public:
  void say(Level level, const std::string& text) override {
    put_line(stderr, level == Level::warning ? "warning: " : "", text);
  }
  void show(double fraction, std::string_view text) override;
  void becomes_stoppable() override { catch_interrupts(); }
  bool stop() override { return interrupted(); }

 private:
  Clock::time_point drawn_;
  double fraction_ = 0;
};

void Console::show(double fraction, std::string_view text) {
  using namespace std::chrono_literals;
  constexpr size_t kBarWidth = 16;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point now = Clock::now();
  const bool is_new_stage = fraction < std::exchange(fraction_, fraction);
  if (!is_new_stage && now - drawn_ < (terminal ? 100ms : 5000ms)) return;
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

}  // namespace

void prepare_console() {
  console();  // Starts its clock.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // Otherwise a file would take a closed stream's number, and messages would land in it.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

void finish_console() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error("cannot write to standard output");
  }
}

void print_result(std::string_view text) { put_line(stdout, "", text); }

void print_error(std::string_view text) { put_line(stderr, "error: ", text); }

Observer& console() {
  static Console observer;
  return observer;
}

}  // namespace splat::cli
