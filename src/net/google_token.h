#pragma once

#include <string>

#include "base/result.h"
#include "net/http.h"

namespace freshet::net {

constexpr const char* kGoogleScope = "https://www.googleapis.com/auth/cloud-platform";

// The OAuth2 request that trades a Google service account's key, given as JSON, for an access token (RFC 7523).
// Errors hold nothing of the key.
Result<HttpRequest> google_token_request(const std::string& key, Time now);

}  // namespace freshet::net
