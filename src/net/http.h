#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/units.h"

namespace freshet::net {

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string username;
  std::string password;
  std::string ca_file;
  std::string method = "GET";
  std::string body;
  std::string aws_scope;  // "REGION:SERVICE" signs it by SigV4, with `username` and `password` as the keys.
  Duration timeout = std::chrono::seconds(30);
  bool is_direct = false;  // No proxy of the environment is used.
  // For a store, which gets many requests that may all be repeated. The connection is kept for later ones, and the
  // request is given up after 30 seconds of silence.
  bool is_to_store = false;
};

struct HttpResponse {
  long status = 0;
  std::string body;
  std::map<std::string, std::string> headers;  // By name, in lower case.
};

// Sends the request once. After Fault::outcome_unknown the server may have acted on it.
Result<HttpResponse> http_send(const HttpRequest& request);
// For a request that may safely be repeated. Tries a few times if there is no answer, or a 429 or 5xx.
// Any answer is a response; errors do not hold the URL.
Result<HttpResponse> http_send_repeatable(const HttpRequest& request);

// Reads a date as HTTP writes it: "Tue, 29 Dec 2026 06:51:25 GMT".
std::optional<Time> parse_http_date(const std::string& written);

std::string url_escape(std::string_view part);
std::string url_unescape(const std::string& part);
// Reads text as a form encodes it, with + for a space.
std::string form_unescape(std::string part);

// The host in "host", "host:port" or "[::1]:port".
std::string host_in(const std::string& address);
// Without looking a name up: only `localhost` counts.
bool is_loopback(const std::string& host);
// The scheme, host and port alone: what may be shown of a URL that could hold a secret.
std::string origin_of(const std::string& url);

}  // namespace freshet::net
