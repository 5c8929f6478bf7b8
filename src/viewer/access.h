// Who may use the server.
#pragma once

#include "viewer/http.h"

namespace splat::viewer {

// Of a name or a numeric address, with no port and no brackets.
bool is_loopback(const std::string& host);

struct Pass {
  std::string cookie;  // Its name.
  std::string token;   // Empty on loopback.
};

Pass random_pass(int port);

// Throws Refusal for a request that another site made, that names a host other than loopback where
// there is no token, or that lacks the token where there is one.
void admit(const Request& request, const Pass& pass);

}  // namespace splat::viewer
