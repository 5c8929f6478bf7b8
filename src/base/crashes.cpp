#include "base/crashes.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <string_view>
#include <utility>

namespace splat::platform {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
constexpr size_t kHandlerStackBytes = 1 << 17;

std::array<struct sigaction, kCrashSignals.size()> earlier_actions;
std::atomic<const CrashWitness::Testimony*> current_testimony;

bool put(int descriptor, std::string_view text) {
  return std::cmp_equal(write(descriptor, text.data(), text.size()), text.size());
}

void restore_actions() {
  for (size_t i = 0; i < kCrashSignals.size(); ++i) {
    sigaction(kCrashSignals[i], &earlier_actions[i], nullptr);
  }
}

void testify(int signal) {
  const CrashWitness::Testimony* testimony = current_testimony.exchange(nullptr);
  // Several threads may crash together, and the first must have time to finish.
  if (testimony == nullptr) {
    sleep(1);
  } else {
    const int file = open(testimony->path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0666);
    const bool written = file >= 0 && put(file, testimony->contents);
    put(STDERR_FILENO, testimony->message);
    if (written) put(STDERR_FILENO, testimony->once_written);
    put(STDERR_FILENO, "\n");
  }
  restore_actions();
  static_cast<void>(raise(signal));
}

}  // namespace

CrashWitness::CrashWitness(Testimony testimony)
    : testimony_(std::move(testimony)), stack_(kHandlerStackBytes) {
  current_testimony = &testimony_;
  stack_t stack{};
  stack.ss_sp = stack_.data();
  stack.ss_size = stack_.size();
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action{};
  action.sa_handler = testify;
  action.sa_flags = SA_ONSTACK;
  for (size_t i = 0; i < kCrashSignals.size(); ++i) {
    sigaction(kCrashSignals[i], &action, &earlier_actions[i]);
  }
}

CrashWitness::~CrashWitness() {
  restore_actions();
  // macOS wants a size even of a stack that is switched off.
  if ((earlier_stack_.ss_flags & SS_DISABLE) != 0) earlier_stack_.ss_size = kHandlerStackBytes;
  sigaltstack(&earlier_stack_, nullptr);
  current_testimony = nullptr;
}

}  // namespace splat::platform
