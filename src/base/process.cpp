#include "base/process.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <deque>
#include <sstream>
#include <utility>

#include "base/errors.h"
#include "base/programs.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header.

namespace splat::capture {
namespace {

constexpr int kPollMilliseconds = 50;
constexpr int kCannotStart = 127;
constexpr int kChannelBytes = 1 << 18;

[[noreturn]] void fail_to_start() {
  throw Error("cannot start a program: " + std::generic_category().message(errno));
}

// Empty if there is none.
fs::path find_program(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/usr/local/bin:/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path path = fs::path(folder) / name;
    if (!folder.empty() && access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) {
      return fs::absolute(path);
    }
  }
  return {};
}

// Sockets, because writing to one whose reader has gone need not raise SIGPIPE.
class Channel {
 public:
  Channel() {
    const std::optional<std::array<int, 2>> ends = platform::socket_pair();
    if (!ends) fail_to_start();
    ends_ = *ends;
    // Room for a video's frames. A refusal costs only time.
    constexpr int kRoom = 4 * kChannelBytes;
    setsockopt(theirs(), SOL_SOCKET, SO_SNDBUF, &kRoom, sizeof kRoom);
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    close_ours();
    close_theirs();
  }

  [[nodiscard]] int ours() const { return ends_[0]; }
  [[nodiscard]] int theirs() const { return ends_[1]; }
  [[nodiscard]] bool is_open() const { return ours() >= 0; }
  void close_ours() { close_end(ends_[0]); }
  void close_theirs() { close_end(ends_[1]); }

  // What has arrived, if anything has. It lasts until the next call.
  std::string_view receive() {
    if (!is_open()) return {};
    received_.resize(kChannelBytes);
    const ssize_t count = recv(ours(), received_.data(), received_.size(), 0);
    if (count == 0 || (count < 0 && is_final(errno))) close_ours();
    return {received_.data(), count < 0 ? 0 : static_cast<size_t>(count)};
  }

  // Gives the number of bytes that there was room for.
  size_t send_some(std::string_view bytes) {
    const ssize_t count = send(ours(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && is_final(errno)) close_ours();
    return count < 0 ? 0 : count;
  }

 private:
  static bool is_final(int code) { return code != EAGAIN && code != EINTR; }
  static void close_end(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  std::array<int, 2> ends_{};
  std::string received_;
};

// As exec takes them.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::vector<std::string> environment_of(const Job& job) {
  std::vector<std::string> all = job.variables;
  for (char** ours = environ; *ours != nullptr; ++ours) {
    const std::string_view entry = *ours;
    const auto overrides = [&](const std::string& given) {
      return entry.starts_with(given.substr(0, given.find('=') + 1));
    };
    if (std::ranges::none_of(job.variables, overrides)) all.emplace_back(entry);
  }
  return all;
}

// It leads a process group, so that stopping a wrapper script also stops the real program.
class Child {
 public:
  Child(const Job& job, const std::array<int, 3>& streams) {
    const fs::path program = find_program(job.words.front());
    std::vector<std::string> words = job.words;
    std::vector<std::string> environment = environment_of(job);
    const std::vector<char*> arguments = pointers_to(words);
    const std::vector<char*> variables = pointers_to(environment);
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0) fail_to_start();
    setpgid(id_, id_);  // On both sides, as either may run first.
    if (id_ > 0) return;
    platform::end_with(parent);
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
    if (job.folder.empty() || chdir(job.folder.c_str()) == 0) {
      execve(program.c_str(), arguments.data(), variables.data());
    }
    _exit(kCannotStart);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    kill(-id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  bool has_ended() {
    if (id_ != 0 && waitpid(id_, &status_, WNOHANG) != 0) id_ = 0;
    return id_ == 0;
  }

  // Empty if it did not fail.
  [[nodiscard]] std::string failure() const {
    if (WIFSIGNALED(status_)) {
      return WTERMSIG(status_) == SIGKILL
                 ? "was killed, perhaps for lack of memory"
                 : fmt::format("crashed ({})", strsignal(WTERMSIG(status_)));
    }
    const int code = WEXITSTATUS(status_);
    if (code == kCannotStart) return "could not be started";
    return code == 0 ? "" : fmt::format("failed with status {}", code);
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
};

// Cuts a stream into lines, and remembers the last few.
class Messages {
 public:
  explicit Messages(const Job& job) : job_(job) {}

  void add(std::string_view bytes) {
    constexpr size_t kKept = 5;
    constexpr size_t kLongest = 2000;
    for (const char c : bytes) {
      if (c != '\n' && c != '\r') {
        if (line_.size() < kLongest) line_ += c;
      } else if (!line_.empty()) {
        if (job_.message) job_.message(line_);
        last_.push_back(std::exchange(line_, {}));
        if (last_.size() > kKept) last_.pop_front();
      }
    }
  }

  [[nodiscard]] std::string last() const {
    return last_.empty() ? "" : fmt::format(":\n  {}", fmt::join(last_, "\n  "));
  }

 private:
  const Job& job_;
  std::string line_;
  std::deque<std::string> last_;
};

}  // namespace

void require_programs(const std::vector<std::string>& names, std::string_view purpose) {
  std::vector<std::string> missing = names;
  std::erase_if(missing, [](const std::string& name) { return !find_program(name).empty(); });
  if (missing.empty()) return;
  std::vector<std::string> packages;
  for (const std::string& name : missing) {
    const std::string package = name == "ffprobe" ? "ffmpeg" : name;
    if (packages.empty() || packages.back() != package) packages.push_back(package);
  }
  const std::string listed = fmt::to_string(fmt::join(packages, " "));
  throw work_error(
      "{0} needs {1}, which the PATH lacks. {2}\n"
      "Elsewhere, or without root: conda install -c conda-forge {3}",
      purpose, fmt::join(missing, " and "), platform::install_advice(listed), listed);
}

std::string file_url(const fs::path& path) { return "file:" + fs::absolute(path).string(); }

void run(const Job& job) {
  Channel input;
  Channel output;
  Channel errors;
  Child child(job, {input.theirs(), (job.output ? output : errors).theirs(), errors.theirs()});
  for (Channel* channel : {&input, &output, &errors}) channel->close_theirs();
  Messages messages(job);
  std::string piece;
  size_t sent = 0;
  while (output.is_open() || errors.is_open() || !child.has_ended()) {
    if (job.stop && job.stop()) throw Interrupted();
    if (input.is_open() && sent == piece.size()) {
      piece = job.input ? job.input() : "";
      sent = 0;
      if (piece.empty()) input.close_ours();
    }
    std::array<pollfd, 3> waiting{
        {{input.ours(), POLLOUT, 0}, {output.ours(), POLLIN, 0}, {errors.ours(), POLLIN, 0}}};
    poll(waiting.data(), waiting.size(), errors.is_open() ? kPollMilliseconds : 1);
    if (input.is_open()) sent += input.send_some(std::string_view(piece).substr(sent));
    const std::string_view bytes = output.receive();
    // What the program said before it wrote these bytes must come before them.
    std::string_view text;
    do {
      text = errors.receive();
      messages.add(text);
    } while (!text.empty() && !bytes.empty());
    if (!bytes.empty()) job.output(bytes);
  }
  messages.add("\n");
  if (const std::string failure = child.failure(); !failure.empty()) {
    // A service manager signals every process at once.
    if (job.stop && job.stop()) throw Interrupted();
    throw ProgramFailed(fmt::format("{} {}{}", job.words.front(), failure, messages.last()));
  }
}

}  // namespace splat::capture
