// The only file that includes cpp-httplib, which is slow to compile.
#include "viewer/server.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <httplib.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <future>
#include <shared_mutex>

#include "base/errors.h"
#include "base/text_reader.h"
#include "viewer/access.h"

namespace splat::viewer {
namespace {

constexpr int kPortsTried = 100;
constexpr size_t kMostBodyBytes = 4 << 20;
constexpr size_t kThreads = 32;  // A connection holds one, and a browser keeps six open.

// The library would spend longer compressing a plain body than sending it, but leaves a provider's
// alone. It also has no other way to hang up than a provider that fails.
// `held` is let go once the body is sent.
void set_body(httplib::Response& response, std::string body, const std::string& type, bool hang_up,
              const std::shared_ptr<void>& held = {}) {
  if (body.empty()) return;
  const auto bytes = std::make_shared<const std::string>(std::move(body));
  response.set_content_provider(
      bytes->size(), type,
      [bytes, hang_up, held](size_t offset, size_t length, httplib::DataSink& sink) {
        if (offset >= bytes->size()) return false;
        const std::string_view part = std::string_view(*bytes).substr(offset, length);
        return sink.write(part.data(), part.size()) && !hang_up;
      });
}

// A refused request's body is never read, and must not be taken for the next request.
void refuse(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_header("Connection", "close");
  set_body(response, message, kPlainText, /*hang_up=*/true);
}

Request plain_request(const httplib::Request& given) {
  Request request{given.method == "HEAD" ? "GET" : given.method,
                  given.path,
                  {given.params.begin(), given.params.end()}};
  for (const auto& [name, value] : given.headers) request.headers.emplace(lower_case(name), value);
  return request;
}

void check_is_simple(const Request& request) {
  const std::string_view length = field(request.headers, "content-length");
  const bool takes_body =
      request.method == "POST" && field(request.headers, "content-type") == kJson;
  if ((!length.empty() &&
       parse_number<size_t>(length).value_or(SIZE_MAX) > (takes_body ? kMostBodyBytes : 0)) ||
      request.headers.contains("transfer-encoding") ||
      request.headers.contains("content-encoding")) {
    throw Refusal(413, "A request takes no body but plain JSON, of up to 4 MiB.");
  }
  if (request.headers.contains("range")) throw Refusal(416, "Nothing is served in parts.");
}

bool is_numeric(const std::string& host) {
  in6_addr any{};
  return inet_pton(AF_INET, host.c_str(), &any) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &any) == 1;
}

int bind_to(httplib::Server& http, const Address& address) {
  const int first = address.port.value_or(kDefaultPort);
  for (int port = first; port < first + (address.port ? 1 : kPortsTried); ++port) {
    const int bound = port == 0                               ? http.bind_to_any_port(address.host)
                      : http.bind_to_port(address.host, port) ? port
                                                              : -1;
    if (bound > 0) return bound;
    if (errno != EADDRINUSE) break;
  }
  throw work_error("cannot listen on {}, port {}: {}; choose another {}", address.host, first,
                   std::strerror(errno), errno == EADDRNOTAVAIL ? "--host" : "--port");
}

}  // namespace

struct Server::State {
  httplib::Server http;
  std::string host;
  int port = 0;
  Pass pass;
  std::function<Reply(const Request&)> answer;
  std::shared_mutex answering;       // Guards `answer`.
  std::shared_timed_mutex replying;  // Shared by the replies that are under way.
  std::future<void> listening;

  // False if the request may go on, but its body has yet to be read.
  bool handle(const httplib::Request& given, httplib::Response& response) {
    try {
      Request request = admitted(plain_request(given), pass);
      check_is_simple(request);
      if (given.body.size() < parse_number<size_t>(field(request.headers, "content-length")))
        return false;
      request.body = given.body;
      const auto under_way = std::make_shared<std::shared_lock<std::shared_timed_mutex>>(replying);
      const std::shared_lock lock(answering);
      Reply reply = answer(request);
      response.status = 200;
      if (!reply.facts.empty()) response.set_header("Splat-Facts", reply.facts);
      set_body(response, std::move(reply.body), reply.type, /*hang_up=*/false, under_way);
    } catch (const Refusal& refusal) {
      refuse(response, refusal.status, refusal.what());
    } catch (const std::exception& error) {
      refuse(response, 500, error.what());
    }
    return true;
  }
};

Server::Server(const Address& address) : state_(std::make_unique<State>()) {
  if (address.host != "localhost" && !is_numeric(address.host)) {
    throw UsageError("--host takes an address of this machine, such as 127.0.0.1 or 0.0.0.0");
  }
  httplib::Server& http = state_->http;
  // The default, SO_REUSEPORT, would let two viewers share a port.
  http.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  http.set_tcp_nodelay(true);
  http.set_keep_alive_max_count(1'000'000);
  http.set_keep_alive_timeout(1);  // Stopping waits for idle connections to end.
  http.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  http.set_default_headers(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'self'"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  // A browser may take localhost for ::1, where another user could listen on the same port.
  state_->host = address.host == "localhost" ? Address().host : address.host;
  state_->port = bind_to(http, {state_->host, address.port});
  state_->pass = {random_token(), is_loopback(state_->host)};
}

Server::~Server() {
  if (!state_->listening.valid()) return;
  {
    // The library would cut a reply off after its headers. A client that never reads is given up
    // on.
    const std::unique_lock quiet(state_->replying, std::chrono::seconds(1));
    state_->http.stop();
  }
  state_->listening.wait();
}

std::string Server::url() const {
  std::string host = state_->host;
  if (std::array<char, 256> name{};
      (host == "0.0.0.0" || host == "::") && gethostname(name.data(), name.size() - 1) == 0) {
    host = name.data();
  }
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  return fmt::format("http://{}:{}/?token={}", host, state_->port, token());
}

const std::string& Server::token() const { return state_->pass.token; }

void Server::start(std::function<Reply(const Request&)> answer) {
  using Outcome = httplib::Server::HandlerResponse;
  State& state = *state_;
  {
    const std::scoped_lock lock(state.answering);
    state.answer = std::move(answer);
  }
  if (state.listening.valid()) return;
  state.http.set_pre_routing_handler(
      [&](const httplib::Request& request, httplib::Response& response) {
        return state.handle(request, response) ? Outcome::Handled : Outcome::Unhandled;
      });
  state.http.Post(".*", [&](const httplib::Request& request, httplib::Response& response) {
    if (!state.handle(request, response)) refuse(response, 400, "The request is cut short.");
  });
  state.http.set_error_handler(httplib::Server::HandlerWithResponse(
      [](const httplib::Request& /*request*/, httplib::Response& response) {
        if (response.has_header("Connection")) return Outcome::Unhandled;
        refuse(response, response.status, "The request is malformed.");
        return Outcome::Handled;
      }));
  state.listening = std::async(std::launch::async, [&] { state.http.listen_after_bind(); });
  // Until it runs, it cannot be stopped.
  while (!state.http.is_running() &&
         state.listening.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
  }
}

}  // namespace splat::viewer
