// Who may ask what.
#pragma once

#include <optional>
#include <string>

#include "server/router.h"

namespace freshet::server {

// The headers of a request that say who sent it, and from which page.
struct Caller {
  std::string authorization;
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string fetch_mode;
};

// Gives the request its role, or refuses it. `own_token` is the lock file's.
std::optional<Reply> admit(const ServerDefinition& server, const std::string& own_token, const Caller& caller,
                           Request& request);

}  // namespace freshet::server
