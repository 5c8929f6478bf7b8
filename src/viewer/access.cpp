#include "viewer/access.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <random>

#include "base/text_reader.h"

namespace splat::viewer {
namespace {

// The port is not checked, since a tunnel may change it.
std::string without_port(std::string_view host) {
  return lower_case(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                          : host.substr(0, host.find(':')));
}

// Takes as long wherever they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

bool is_from_another_site(const Request& request) {
  const std::string_view host = field(request.headers, "host");
  const std::string_view origin = field(request.headers, "origin");
  if (!origin.empty() && origin != fmt::format("http://{}", host) &&
      origin != fmt::format("https://{}", host)) {
    return true;
  }
  // An image or a script is fetched with no Origin. Any site may link to the page itself.
  const std::string_view site = field(request.headers, "sec-fetch-site");
  return (site == "cross-site" || site == "same-site") && request.path != "/";
}

}  // namespace

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == 127;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return host == "localhost";
}

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

Request admitted(Request request, const Pass& pass) {
  if (is_from_another_site(request)) throw Refusal(403, "Requests from other sites are refused.");
  // Otherwise a site could point its own name at loopback.
  if (pass.loopback && !is_loopback(without_port(field(request.headers, "host")))) {
    throw Refusal(403, "Open this page as 127.0.0.1, or start splat with --host.");
  }
  const size_t end = request.path.find('/', 1);
  if (end != std::string::npos && is_same_secret(request.path.substr(1, end - 1), pass.token)) {
    request.path.erase(0, end);
  } else if (!is_same_secret(field(request.query, "token"), pass.token)) {
    throw Refusal(403, "This needs the address that splat printed, which is new for each command.");
  }
  return request;
}

}  // namespace splat::viewer
