#include "monitor/sending.h"

#include <chrono>
#include <utility>

#include "net/http.h"

namespace freshet::monitor {

Result<void> post(const std::string& url, const std::map<std::string, std::string>& headers, const std::string& type,
                  std::string body, const std::string& ca_file) {
  net::HttpRequest request{.url = url,
                           .headers = {"Content-Type: " + type},
                           .ca_file = ca_file,
                           .method = "POST",
                           .body = std::move(body),
                           .timeout = std::chrono::seconds(10)};
  for (const auto& [name, value] : headers) request.headers.push_back(text("{}: {}", name, value));
  TRY_ASSIGN(const net::HttpResponse response, net::http_send(request));
  if (response.status / 100 == 2) return {};
  return fail(Fault::transient, "it answered with status {}", response.status);
}

}  // namespace freshet::monitor
