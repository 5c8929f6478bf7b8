#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "viewer/http.h"

namespace splat::viewer {

inline constexpr int kDefaultPort = 8765;

struct Address {
  std::string host = "127.0.0.1";  // Numeric, or localhost.
  std::optional<int> port;         // 0 is any; none is the first free one from kDefaultPort.
};

// Answers the requests that are admitted(), on threads of its own.
class Server {
 public:
  // Takes the port. Throws UsageError for a host that is not an address, and Error if it is taken.
  explicit Server(const Address& address);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Waits for the answers that are under way.
  ~Server();

  // With the token.
  [[nodiscard]] std::string url() const;
  [[nodiscard]] const std::string& token() const;

  // `answer` is called from several threads at once. What it throws is sent as the reply.
  // A second call replaces it, once the answers that are under way have been given.
  void start(std::function<Reply(const Request&)> answer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace splat::viewer
