// Preloaded into splat and its children, this lists each change to a file below $MOCK_DISK in the
// file $MOCK_DISK_LOG, and acts as $MOCK_DISK_FAULT says once that has $MOCK_DISK_AT lines:
//   full    From then on no file can grow, though it can be written over.
//   9, 2…   That signal goes to the first of these processes.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr size_t kLineBytes = 512;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string path_of(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 ? path.data() : "";
}

// Gives whether the disk is full.
bool happens(const char* call, const std::string& path) {
  if (!path.starts_with(setting("MOCK_DISK"))) return false;
  std::string line = std::string(call) + " " + path;
  line.resize(kLineBytes - 1, ' ');
  line += '\n';
  const int log = open(setting("MOCK_DISK_LOG").c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666);
  real<decltype(write)>("write")(log, line.data(), line.size());
  const long number = lseek(log, 0, SEEK_CUR) / static_cast<long>(kLineBytes);
  close(log);
  const std::string fault = setting("MOCK_DISK_FAULT");
  if (fault.empty() || number < std::stol(setting("MOCK_DISK_AT"))) return false;
  if (fault == "full") return true;
  if (number > std::stol(setting("MOCK_DISK_AT"))) return false;
  kill(std::stoi(setting("MOCK_DISK_PID")), std::stoi(fault));
  if (std::stoi(fault) != SIGSTOP)
    sleep(100);  // However slowly the signal ends us, it comes first.
  return false;
}

bool refuses(const char* call, int descriptor, off_t end) {
  struct stat status{};
  const bool grows = fstat(descriptor, &status) == 0 && end > status.st_size;
  if (!happens(call, path_of(descriptor)) || !grows) return false;
  errno = ENOSPC;
  return true;
}

// Children inherit it.
[[gnu::constructor]] void note_first_process() {
  setenv("MOCK_DISK_PID", std::to_string(getpid()).c_str(), 0);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  const off_t end = lseek(descriptor, 0, SEEK_CUR) + static_cast<off_t>(count);
  if (refuses("write", descriptor, end)) return -1;
  return real<decltype(write)>("write")(descriptor, bytes, count);
}

int fallocate(int descriptor, int mode, off_t offset, off_t length) {
  if (refuses("allocate", descriptor, offset + length)) return -1;
  return real<decltype(fallocate)>("fallocate")(descriptor, mode, offset, length);
}

// Nothing waits for the real disk, which would only slow the tests.
int fsync(int descriptor) {
  happens("sync", path_of(descriptor));
  return 0;
}

int rename(const char* from, const char* to) noexcept {
  happens("rename", from);
  return real<int(const char*, const char*)>("rename")(from, to);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
