// Requests and replies, free of the HTTP library.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "splat/error.h"

namespace splat::viewer {

struct Request {
  using Fields = std::map<std::string, std::string, std::less<>>;

  std::string method;
  std::string path;
  Fields query;
  Fields headers;  // Their names are in lower case.
  std::string body{};
};

// Empty if it is absent.
inline std::string_view field(const Request::Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? std::string_view() : found->second;
}

inline constexpr const char* kPlainText = "text/plain; charset=utf-8";
inline constexpr const char* kJson = "application/json";

struct Reply {
  std::string body;
  std::string type = kPlainText;
  std::string facts;  // JSON about the body, for the header Splat-Facts.
};

// Answers a request with an error status and this message.
class Refusal : public Error {
 public:
  Refusal(int code, const std::string& message) : Error(message), status(code) {}

  int status;
};

}  // namespace splat::viewer
